# A build that the cost model is checked on. None of its sizes, seeds or places is among those that it was fitted to.
run: unseen

infrasound:
  datasets:
    global:
      seed: 7
      sites: {grid_step_deg: 36}
      date: 2022-10-20
      members: 2
      directions_deg: [30, 150, 260]
      frequencies_hz: [0.15, 0.5, 1.2]
      range_km: 2500
      accuracy: standard
  models:
    crnn:
      split: {training_members: 1}
      network: {filters: [12, 24, 48], recurrent: [96], dense: [256, 128]}
      training: {max_epochs: 25, batch_size: 48}

ocean:
  datasets:
    global:
      seed: 7
      sites: {count: 40}
      members: 40
      cases: {candidates: 150, latitude: [0, 55], longitude: [-75, -5], frequency_hz: [80, 300], range_km: [45, 60]}
  models:
    histogram: {runs: 3, network: {layers: 2, width: 160}, training: {max_epochs: 8, batch_size: 384}}
    ln3: null
    emulator: null

footprint:
  datasets:
    global:
      seed: 7
      sites: {count: 50}
      region: {latitude: [30, 60], longitude: [-10, 40]}
      members: 14
      hours_between: 211
      hours: 18
      particles: 500
      cells: 64
      cell_km: 4
  models:
    footnet: {runs: 2, network: {widths: [24, 48, 48]}, training: {max_epochs: 8, batch_size: 12}}

casts: {simulated: 150, formats: [csv, asvp], cuts_m: [200]}
