# The smallest build of every part. pins.json holds what each stage gives.
run: stored
infrasound:
  datasets:
    global: {sites: {count: 6}, members: 2, range_km: 200, frequencies_hz: [0.1, 0.3], directions_deg: [45]}
  models:
    crnn:
      network: {filters: [2, 2, 2], recurrent: [4], dense: [8]}
      split: {training_members: 1}
      training: {max_epochs: 2, batch_size: 4}
      uncertainty: {dropout_passes: 4}
  maps:
    loss: {range_km: 200, azimuth_step_deg: 45}
    detectability: {region: [0, 20, 10, 20], step_deg: 5, members: 1}
ocean:
  datasets:
    global:
      sites: {count: 5}
      members: 6
      test_share: 0.2
      cases: {candidates: 8, frequency_hz: [50, 60], range_km: [2, 2]}
  models:
    histogram:
      runs: 2
      tuning_trials: 1
      network: {layers: 1, width: 8, patch: {ranges: 3, depths: 3}}
      training: {max_epochs: 2, batch_size: 32}
    ln3: null
    emulator: null
footprint:
  datasets:
    global: {sites: {count: 6}, members: 4, hours: 2, particles: 50, cells: 16, cell_km: 4, history_hours: [0]}
  models:
    footnet:
      runs: 2
      compared_history_hours: []
      network: {widths: [4], history_hours: 0}
      split: {validation: 0.3}
      training: {max_epochs: 2, batch_size: 4}
casts: {simulated: 3, cuts_m: [460]}
locate: {study_trials: 1}
