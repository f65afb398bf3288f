# The paper's network on the shipped emulator's data. Give it after config/ocean_model.yaml.
ocean:
  models:
    histogram:
      test_dataset: test
      runs: 2
      network: {layers: 4, width: 128, loss: likelihood} # against ten realisations, L1 would favour narrow PDFs
      training: {max_epochs: 4, batch_size: 1024, learning_rate: 0.006}
