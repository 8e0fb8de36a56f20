# The graph classification tables of Vayer's thesis: 17 entries on 11 TU Dortmund data sets.
#
#     mpirun -n 8 otis sweep jobs/thesis.yaml graphs=FOLDER
#
# docs/classify.md has the results. MUTAG has the published grid, and the others a smaller one. To
# give a set the published grid, copy MUTAG's alpha, gamma and c to it, and remove its folds.
output: thesis-results

defaults:
  graphs: data/graphs
  use: ~
  cost: ~
  wl: ~
  alpha: [0, 0.001, 0.01, 0.1, 0.5, 0.9, 1]
  gamma: [0.015625, 0.0625, 0.25, 1, 4, 16]
  c: [0.1, 1, 10, 100, 1000]
  folds: 10
  repeats: 10
  metric: fgw

grid:
  # Real attributes, compared by their Euclidean distance.
  - {data: [BZR, COX2, Cuneiform, ENZYMES], cost: euclidean}
  - {data: PROTEINS_full, cost: euclidean, alpha: [[0.5, 0.99]], folds: 5}
  - {data: SYNTHETIC, cost: euclidean, alpha: [[0, 0.5, 1]]}

  # Labels, as they are and with Weisfeiler-Lehman rounds.
  - data: MUTAG
    wl: [0, 2, 4]
    repeats: 50
    alpha: [[0, 1e-6, 1.8e-5, 3.2e-4, 0.0056, 0.1, 0.25, 0.5, 0.75, 0.9, 0.9944, 0.99968,
             0.999982, 0.999999, 1]]
    gamma: ~
    c: ~
  - {data: PTC_MR, wl: [0, 2, 4], repeats: 50}
  - &nci1 {data: NCI1, wl: 0, alpha: 0.02, gamma: [[1, 3, 9]], c: [[1, 10, 100]], folds: 3}
  - {<<: *nci1, wl: [2, 4], alpha: 0}

  # Not in the thesis, which compares Cuneiform's attributes only.
  - {data: Cuneiform, use: labels}

  # Nothing on the nodes.
  - {data: [IMDB-BINARY, IMDB-MULTI], metric: gw, alpha: ~, folds: 5}

steps:
  - pairwise: $graphs/$data
    metric: $metric
    use: $use
    cost: $cost
    wl: $wl
    alpha: $alpha
  - classify: $result
    repeats: $repeats
    folds: $folds
    gamma: $gamma
    c: $c
