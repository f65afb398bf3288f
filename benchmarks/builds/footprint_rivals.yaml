# The paper's U-Net at two widths, on the shipped emulator's data, each for at least its time of training:
# snakemake footprint -c all --configfile config/footprint_model.yaml benchmarks/builds/footprint_rivals.yaml
footprint:
  models:
    width_8: &rival
      test_dataset: test
      runs: 1
      compared_history_hours: []
      split: {held_out_sites: 0.01, held_out_times: 0.01, validation: 0.08, random_test: 0}
      network: &network {widths: [8, 16, 32, 64], log_floor: -20, mass_weight: 0.3}
      training: &training {max_epochs: 4, batch_size: 4, learning_rate: 0.002}
    width_4:
      <<: *rival
      network: {<<: *network, widths: [4, 8, 16, 32]}
      training: {<<: *training, max_epochs: 3, learning_rate: 0.001, seed: 1}  # at 0.003 it learns only empty maps
