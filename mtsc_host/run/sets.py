"""Names that stand for the classifiers and problems of Ruiz et al. (2021)."""

BAKE_OFF = "bake-off"
BAKE_OFF_CLASSIFIERS = (
    "dtw-d,dtw-i,dtw-a,rocket,cif,grsf,muse,mrseql,stc,tsf,rise,cboss,hive-cote,"
    "resnet,inceptiontime,tapnet"
)


def bake_off_problems() -> list[str]:
    from mtsc_host.data.archive import listings  # It brings an HTTP client.

    return [listing.name for listing in listings().values() if listing.in_bake_off]
