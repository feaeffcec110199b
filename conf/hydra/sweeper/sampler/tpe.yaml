# Optuna's tree-structured Parzen estimator, which is the only sampler.
seed: null
