"""`auto`: many representations of the series, weighted by their held-out error.

| Module        | Job                                                                      |
|---------------|--------------------------------------------------------------------------|
| `recipes`     | Which representations are tried, and how large they are                  |
| `views`       | One representation: a region of the series, a form of it and a transform |
| `descriptors` | The transforms that no other plugin has                                  |
| `all_pairs`   | The DTW distances behind one of those                                    |
| `focus`       | The search for a few channels, or one interval, that hold the signal     |
| `blend`       | Weights for the views in one ridge                                       |
| `trees`       | A forest on one view                                                     |
| `stack`       | Weights for the ridges and forests, and calibrated probabilities         |
| `members`     | The fitted model                                                         |
| `training`    | The steps in order                                                       |
| `classifier`  | The estimator                                                            |
"""
