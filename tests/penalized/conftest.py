from functools import partial

import pytest

import mlcourse as ml


@pytest.fixture(params=["automatic", "working set", "residual"])
def solver(request, monkeypatch):
    """Send small problems down each of the routes that large ones take.

    The residual form has no Newton steps to make it exact, so it is asked for a tight tolerance.
    """
    if request.param != "automatic":
        monkeypatch.setattr("mlcourse.penalized.training.covariance_pays", lambda *a, **k: False)
        monkeypatch.setattr("mlcourse.penalized.training.dense_pays", lambda *a: False)
        monkeypatch.setattr("mlcourse.penalized.spectral.FULL_DECOMPOSITION", 0)
    if request.param == "residual":
        for module in ("working", "screening"):
            monkeypatch.setattr(
                f"mlcourse.penalized.{module}.covariance_pays", lambda *a, **k: False
            )
        for name in ("elastic_net", "cv_elastic_net", "lasso", "cv_lasso"):
            monkeypatch.setitem(vars(ml), name, partial(getattr(ml, name), tol=1e-7))
    return request.param
