# yaml-language-server: $schema=schema.json
# The demo. A file given with --configfile is merged over this one, so it holds only what differs. See README.md.
run: demo

infrasound:
  datasets:
    global:
      sites:
        count: 80
      date: 2021-01-15
      directions_deg: [45, 270]
      members: 3
      frequencies_hz: [0.1, 0.2, 0.4, 0.8, 1.6]
      accuracy: fast
  models:
    crnn:
      dataset: global
      network:
        filters: [8, 16, 32]
        recurrent: [64, 64]
        dense: [192, 128, 96]
      training:
        max_epochs: 24
  maps: # by the shipped emulator, and coarser than the commands' defaults
    loss:
      azimuth_step_deg: 3
    detectability:
      step_deg: 2 # of a made-up network, unless `stations` names your own

ocean:
  datasets:
    global:
      sites:
        count: 48
      members: 60
      cases:
        frequency_hz: [50, 150]
        range_km: [30, 40]
  models:
    histogram:
      dataset: global
      network:
        head: histogram
    ln3:
      dataset: global
      network:
        head: ln3
    emulator:
      dataset: global
      architecture: emulator
      start_from: shipped # fine-tuned on the cases above
      training:
        max_epochs: 2
        learning_rate: 0.0001

footprint:
  datasets:
    global:
      sites:
        count: 120
      members: 12
      hours: 12
      particles: 200
      cells: 32
      cell_km: 6
  models:
    footnet:
      dataset: global

casts:
  simulated: 40 # made up, unless `files` names your own

locate:
  study_trials: 20 # the event is simulated, unless `event` names a folder of your own
