"""Ridge regression and novelty detection in `plus`."""

import numpy as np
from pytest import approx

from sensegraph.jaist.plus.novelty import adjust_prior, compute_novelty_features
from sensegraph.jaist.plus.ridge import RIDGE_ALPHA, predict_leave_one_out, regularize_kernel


def test_leave_one_out_predictions_match_refitting():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(12, 5))
    targets = rng.random((12, 3))
    kernel = regularize_kernel(points @ points.T)
    for index, prediction in enumerate(predict_leave_one_out(kernel, targets)):
        training_mask = np.arange(12) != index
        coefficients = np.linalg.solve(kernel[np.ix_(training_mask, training_mask)], targets[training_mask])
        assert prediction == approx(kernel[index, training_mask] @ coefficients)


def test_posterior_features_match_bayesian_linear_regression():
    points = np.random.default_rng(0).normal(size=(12, 5))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    training_points, test_points = points[:7], points[7:]
    weight_covariance = np.linalg.inv(training_points.T @ training_points / RIDGE_ALPHA + np.eye(5))
    covariances = test_points @ weight_covariance @ test_points.T
    features = compute_novelty_features(points @ points.T, np.ones((7, 1)), 1)
    assert features[:, 5] == approx(covariances.diagonal())
    assert features[:, 6] == approx([np.mean(sorted(row)[-2:]) for row in covariances * (1 - np.eye(5))])


def test_adjust_prior_keeps_probability_when_few_instances_are_novel():
    assert adjust_prior(np.array([0.0] + [-5.0] * 30))[0] == 0.5


def test_adjust_prior_increases_probability_when_many_instances_are_novel():
    assert adjust_prior(np.array([0.0] + [5.0] * 30))[0] > 0.9
