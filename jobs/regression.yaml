# For regression.slurm: each metric on generated data, with every pair checked by GLPK.
defaults:
  alpha: ~
grid:
  - {kind: sbm, metric: [w, gw, tlb]}
  - {kind: sbm, metric: fgw, alpha: [[0.25, 0.75]]}
  - {kind: clouds, metric: [w, gw]}
steps:
  - generate: $kind
    count: 12
    size: 20
  - pairwise: $result
    metric: $metric
    alpha: $alpha
    plans: yes
  - verify: $result
    all: yes
