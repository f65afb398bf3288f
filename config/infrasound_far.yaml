# yaml-language-server: $schema=schema.json
# The second build behind the shipped infrasound model, which carries the first one's from 4000 to 8000 km:
# `snakemake infrasound -c all --configfile config/infrasound_model.yaml config/infrasound_far.yaml`
run: infrasound_far

infrasound:
  datasets:
    global:
      seed: 2
      sites:
        count: 3500
      range_km: 8000
      shard:
        sites: 500
    test:
      members: 1
      range_km: 8000
  models:
    emulator:
      start_from: results/infrasound_model/infrasound/models/emulator/model.safetensors
      split: {validation: 0.05}
      training: {max_epochs: 3, learning_rate: 0.00015}
