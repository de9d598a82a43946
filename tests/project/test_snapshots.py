import gc
import weakref

import numpy as np

from nmfexplorer.discovery.snapshots import MASK_SIDE, Snapshot
from nmfexplorer.project.snapshots import encode_snapshot


def test_a_snapshot_is_encoded_once_and_not_kept_alive_by_that():
    masks = np.ones((1, MASK_SIDE, MASK_SIDE), bool)
    snapshot = Snapshot("terms", np.ones(3, np.float32), ("photo",), masks)
    assert encode_snapshot(snapshot) is encode_snapshot(snapshot)
    reference = weakref.ref(snapshot)
    del snapshot
    gc.collect()
    assert reference() is None
