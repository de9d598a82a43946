"""Estimators that cannot serve as an annotation method."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nmfexplorer
from tests.support.collections import synthetic_folder


@pytest.mark.parametrize("estimator", [PCA(2), make_pipeline(StandardScaler()), KMeans(2)])
def test_an_estimator_that_cannot_predict_keywords_is_refused(estimator, tmp_path):
    photos = nmfexplorer.open_collection(synthetic_folder(tmp_path / "scenes", 12))
    rows = np.random.default_rng(0).random((len(photos.paths), 4))
    with pytest.raises(nmfexplorer.InputError, match=f"{type(estimator).__name__} .* ?predict"):
        nmfexplorer.evaluate(photos, features=rows, method=estimator)
