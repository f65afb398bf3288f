# The paper's U-Net at three widths, on the shipped emulator's data, each for about its time of training:
# snakemake footprint -c all --configfile config/footprint_model.yaml benchmarks/builds/footprint_rivals.yaml
footprint:
  models:
    width_8: &rival
      test_dataset: test
      runs: 1
      compared_history_hours: []
      split: {held_out_sites: 0.01, held_out_times: 0.01, validation: 0.08, random_test: 0}
      network: &network {widths: [8, 16, 32, 64], log_floor: -20, mass_weight: 0.3}
      training: &training {max_epochs: 4, batch_size: 8, learning_rate: 0.002}
    width_16:
      <<: *rival
      network: {<<: *network, widths: [16, 32, 64, 128]}
      training: {<<: *training, max_epochs: 4, learning_rate: 0.0015}
    width_32:
      <<: *rival
      network: {<<: *network, widths: [32, 64, 128, 256]}
      training: {<<: *training, max_epochs: 4, learning_rate: 0.001}
