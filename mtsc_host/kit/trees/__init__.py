"""The tree learner: many trees in a call, with 16 features in the vector lanes.

A *table* holds float32 features as (blocks, cases, 16); `as_table` makes one. A `Growth` holds the
nodes and cases of trees as they grow. A rule is a short loop over its nodes that chooses a split:

| Module   | Thresholds tried                    | Tree                                 |
|----------|-------------------------------------|--------------------------------------|
| `grid`   | 20 per feature, fixed at the root   | the time series tree                 |
| `exact`  | between all neighbouring values     | the plain entropy tree               |
| `ranked` | as `exact`, on ranks sorted at once | deep trees on many cases             |
| `c45`    | as `exact`, chosen by gain ratio    | C4.5, pruned                         |
| `extra`  | one at random, on random features   | the extremely randomised tree        |

Each gives a `Forest` of flat arrays, which votes from a table or asks only for the features on
each case's path. `bagging` draws the case weights for out-of-bag votes.
"""
