# The paper's U-Net at three widths, on the shipped emulator's data:
# snakemake footprint -c all --configfile config/footprint_model.yaml benchmarks/builds/footprint_rivals.yaml
footprint:
  models:
    narrow: &rival
      test_dataset: test
      runs: 1
      compared_history_hours: []
      split: {held_out_sites: 0.01, held_out_times: 0.01, validation: 0.06, random_test: 0}
      network: &network {widths: [8, 16, 32, 64], log_floor: -20, wind_scale: 0.6, mass_weight: 0.3}
      training: &training {max_epochs: 16, batch_size: 16, learning_rate: 0.002}
    middle:
      <<: *rival
      network: {<<: *network, widths: [16, 32, 64, 128]}
      training: {<<: *training, max_epochs: 16, learning_rate: 0.001}
    wide:
      <<: *rival
      network: {<<: *network, widths: [32, 64, 128, 256]}
      training: {<<: *training, max_epochs: 10, learning_rate: 0.0007}
