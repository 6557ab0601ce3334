"""What SciPy and scikit-learn make of two files of vectors, for the same names, as JSON."""

import json
import sys

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import pdist
from sklearn.cross_decomposition import CCA
from sklearn.decomposition import TruncatedSVD
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import silhouette_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import LeaveOneOut, cross_val_predict

first, second = (np.genfromtxt(path, skip_header=1)[:, 1:] for path in sys.argv[1:])
trees = {
    method: linkage(pdist(first, "cosine"), method) for method in ("average", "ward")
}
left, right = CCA(3, max_iter=100_000, tol=1e-14).fit_transform(first, second)
shares = (
    TruncatedSVD(first.shape[1] - 1, algorithm="arpack")
    .fit(first)
    .explained_variance_ratio_
)
guesses = cross_val_predict(
    KernelRidge(alpha=1, kernel="precomputed"),
    cosine_similarity(first) + 100,
    second,
    cv=LeaveOneOut(),
)
result = {
    **{method: tree[:, 2].tolist() for method, tree in trees.items()},
    "silhouettes": [
        silhouette_score(
            first, fcluster(trees["average"], count, "maxclust"), metric="cosine"
        )
        for count in range(3, len(first))
    ],
    "correlations": [np.corrcoef(left[:, i], right[:, i])[0, 1] for i in range(3)],
    "projection": np.abs(left[:, 0] / left[:, 0].std()).tolist(),
    "components": int((shares.cumsum() < 0.65).sum() + 1),
    "guesses": guesses.ravel().tolist(),
    "rotation": orthogonal_procrustes(first, second)[0].ravel().tolist(),
}
print(json.dumps(result))
