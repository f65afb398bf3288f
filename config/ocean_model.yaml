# yaml-language-server: $schema=schema.json
# The build behind the shipped ocean model: `snakemake ocean -c all --configfile config/ocean_model.yaml`
run: ocean_model

ocean:
  datasets:
    global:
      sites:
        count: 120 # 88 to train on, and two test sets of 16
      members: 200
      cases:
        candidates: 2000
        frequency_hz: [50, 600]
        range_km: [30, 100]
      shard:
        sites: 10
  models:
    histogram:
      network: &network {layers: 4, width: 128}
      training: &training {max_epochs: 10, learning_rate: 0.006}
    ln3:
      network: *network
      training: *training
