# The jobs that the cost model's rates are fitted to. Each stresses other operations.
run: fitted

infrasound:
  datasets:
    global: {sites: {count: 12}, members: 2}
    short: {sites: {count: 40}, range_km: 1000, frequencies_hz: [0.1, 0.2], directions_deg: [0, 90, 200], accuracy: standard}
    high: {sites: {count: 6}, members: 1, range_km: 2000, frequencies_hz: [0.4, 0.8], accuracy: high}
    shrill: {sites: {count: 8}, members: 1, frequencies_hz: [3.2], accuracy: standard, date: 2021-04-15}
    tiny: {sites: {count: 150}, members: 4, range_km: 200, frequencies_hz: [0.1], shard: {sites: 150}}
    july: {sites: {count: 10}, members: 1, directions_deg: [0, 100, 225, 315], accuracy: standard, date: 2021-07-15}
    middle: {sites: {count: 61}, range_km: 3000, frequencies_hz: [0.1, 0.15, 0.2, 0.3], shard: {sites: 60}}
  models:
    crnn: {training: {max_epochs: 30}}
    middle: {dataset: middle, training: {max_epochs: 6}, uncertainty: {dropout_passes: 40}}
    tiny: {dataset: tiny, training: {max_epochs: 8, batch_size: 8}}
    wide:
      dataset: short
      network: {filters: [32, 64, 128], recurrent: [128, 128], dense: [512, 256]}
      training: {max_epochs: 3, share_inputs: false, batch_size: 32}
    paper:
      network: {filters: [64, 128, 256], recurrent: [384, 256], dense: [2048, 1536, 1024]}
      training: {max_epochs: 1, share_inputs: false, batch_size: 32, learning_rate: 1.0e-4}
      uncertainty: {dropout_passes: 5}

ocean:
  datasets:
    global: {sites: {count: 30}, members: 20, cases: {candidates: 100}, shard: {sites: 29}}
    far: {sites: {count: 30}, members: 3, cases: {candidates: 60, frequency_hz: [50, 600], range_km: [30, 100]}, shard: {sites: 30}}
    near: {sites: {count: 120}, members: 20, cases: {candidates: 500, frequency_hz: [20, 40], range_km: [4, 5]}, shard: {sites: 120}}
    many: {sites: {count: 8}, members: 400, cases: {candidates: 20, frequency_hz: [50, 60], range_km: [9, 10]}}
    high: {sites: {count: 15}, members: 4, accuracy: high, cases: {candidates: 30, frequency_hz: [60, 100], range_km: [15, 20]}}
    fast: {sites: {count: 15}, members: 30, accuracy: fast, seabed: sand, cases: {candidates: 30, frequency_hz: [200, 400], range_km: [30, 40]}}
    sea:
      sites: {count: 15}
      members: 30
      cases: {candidates: 30, latitude: [72, 76], longitude: [18, 40], frequency_hz: [600, 900], source_depth_m: [20, 50]}
  models:
    emulator: null
    histogram: {runs: 2, training: {max_epochs: 10}}
    ln3: {runs: 2, dataset: near, training: {max_epochs: 6, batch_size: 64}}
    wide: {runs: 2, dataset: far, network: {layers: 4, width: 512}, training: {max_epochs: 2}}
    patch: {runs: 2, dataset: fast, network: {width: 32, patch: {ranges: 41, depths: 41}}, training: {max_epochs: 10}}

footprint:
  datasets:
    global: {sites: {count: 61}, members: 10}
    brief: {sites: {count: 60}, members: 20, hours: 2, particles: 50, cells: 16, history_hours: [0]}
    crowd: {sites: {count: 12}, members: 4, hours: 6, particles: 5000}
    day: {sites: {count: 12}, members: 3, hours: 24, particles: 2000}
    long: {sites: {count: 12}, members: 2, hours: 48, particles: 100}
    fine: {sites: {count: 20}, members: 6, hours: 6, cells: 192, cell_km: 1, history_hours: [0, 6, 12]}
    paper: {sites: {count: 10}, members: 2, hours_between: 43, hours: 72, particles: 1000, cells: 400, cell_km: 1, history_hours: [0, 6, 12]}
  models:
    footnet: {runs: 1, training: {max_epochs: 16}}
    brief: {runs: 1, dataset: brief, compared_history_hours: [], network: {history_hours: 0}, training: {max_epochs: 8, batch_size: 4}}
    fine: {runs: 2, dataset: fine, compared_history_hours: [], training: {max_epochs: 3, batch_size: 4}}
    wide: {runs: 1, compared_history_hours: [], network: {widths: [128, 256, 512]}, training: {max_epochs: 2, learning_rate: 1.0e-4}}

casts: {simulated: 200}
