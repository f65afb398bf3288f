# yaml-language-server: $schema=schema.json
# The build behind the shipped footprint model: `snakemake footprint -c all --configfile config/footprint_model.yaml`
run: footprint_model

footprint:
  datasets:
    global: &recipe
      sites:
        count: 200
      members: 16
      hours_between: 547
      region:
        latitude: [-70, 70]
      height_m: [2, 500]
      hours: 24
      particles: 1000
      cells: 400
      cell_km: 1
      input_cells: 100
      first_guess: true
      twin_every: 10000
      shard:
        sites: 10
    # Other sites and years, on other terrain and weather.
    test:
      <<: *recipe
      seed: 1
      sites:
        count: 100
      members: 6
      hours_between: 1459
      region:
        latitude: [-65, 65]
      start: 2023-01-01
      twin_every: 1
  models:
    footnet: null
    emulator:
      architecture: emulator
      start_from: null
      test_dataset: test
      split: {held_out_sites: 0.01, held_out_times: 0.01, validation: 0.08, random_test: 0}
      training: {max_epochs: 12, batch_size: 16, learning_rate: 0.002}
