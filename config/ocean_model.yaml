# yaml-language-server: $schema=schema.json
# The build behind the shipped ocean model: `snakemake ocean -c all --configfile config/ocean_model.yaml`
run: ocean_model

ocean:
  datasets:
    global:
      sites:
        count: 4500
      members: 10
      varied: true
      cases: &cases
        candidates: 250
        frequency_hz: [20, 600]
        source_depth_m: [2, 200]
        range_km: [5, 100]
        clearance_m: 3
        logarithmic: true
        shelf_share: 0.4
      test_share: 0
      examples_a_case: 768
      shard:
        sites: 250
    # Other places, with the default uncertainty and the paper's band.
    test:
      seed: 1
      sites:
        count: 36
      members: 1000
      twin_members: 100
      cases:
        <<: *cases
        frequency_hz: [50, 600]
        range_km: [30, 100]
      test_share: 0.5
      shard:
        sites: 4
        members: 1000
    # And with users' own amplitudes, seabeds and receivers.
    varied:
      seed: 2
      sites:
        count: 30
      members: 300
      twin_members: 100
      varied: true
      cases: *cases
      test_share: 0.5
      shard:
        sites: 10
  models:
    histogram: null
    ln3: null
    emulator:
      architecture: emulator
      start_from: null
      test_dataset: test
      training: {max_epochs: 2, batch_size: 2048, learning_rate: 0.003, cpu_bf16: true}
