"""`farfield infrasound predict`, `map`, `detectability` and `finetune`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from farfield import infrasound
from farfield.app import infrasound_options as shared
from farfield.app.arguments import LIST, Targets, progress_bar, with_option_groups
from farfield.files import outputs
from farfield.files.errors import InputError
from farfield.infrasound.maps import options
from farfield.infrasound.options import USUAL_RANGE_KM, WAVE_CORRELATION_KM, WAVE_STRENGTH, WEATHER_MEMBERS, model_path
from farfield.infrasound.weather.paths import weather_files

_NETWORK = "Detection"
Model = Annotated[Path | None, Option(help="An emulator's .safetensors file. Default: the shipped one.")]
WeatherSpread = Annotated[
    bool, Option(help="Where climatology stands in for the stratosphere, include a day's departure in the interval.")
]
MapTargets = Annotated[list[Path], Option("--output", "-o", help="A .png, .nc or .csv file; may be repeated.")]


@with_option_groups
def predict(
    atmosphere: shared.AtmosphereNames,
    *,
    azimuth: shared.Azimuths,
    freq: shared.Frequencies,
    range_km: Annotated[
        float | None, Option("--range", help="In km; the shipped model reaches 8000. Default: 4000.")
    ] = None,
    output: Targets = None,
    model: Model = None,
    air: shared.Air,
    weather_spread: WeatherSpread = True,
    members: shared.Members = 0,
    wave_strength: shared.WaveStrength = WAVE_STRENGTH,
    wave_correlation: shared.WaveCorrelation = WAVE_CORRELATION_KM,
    seed: shared.Seed = 0,
    workers: shared.Workers = None,
) -> None:
    """Smoothed transmission loss with a 90 % interval, by the emulator."""
    azimuths, frequencies = shared.one_or_list(azimuth, "--azimuth"), shared.one_or_list(freq, "--freq")
    opened, inputs = air.open(atmosphere)
    shared.check_loss_outputs(output, inputs, azimuths, frequencies)
    ensemble = {"members": members, "gravity_waves": infrasound.GravityWaves(wave_strength, wave_correlation)}
    ensemble |= {"seed": seed, "weather_spread": weather_spread}
    with progress_bar("Predicting") as progress:
        result = infrasound.predict(
            opened, azimuths, frequencies, range_km, model=model, workers=workers, progress=progress, **ensemble
        )
    shared.write_loss(result, output)


@with_option_groups
def loss_map(
    atmosphere: shared.AtmosphereNames,
    *,
    freq: shared.Frequencies,
    output: MapTargets,
    range_km: Annotated[float, Option("--range", help="Greatest range in km.")] = USUAL_RANGE_KM,
    method: Annotated[options.Method, Option(help="With both, also their difference.")] = "emulator",
    azimuth_step: Annotated[float, Option(help="In degrees.")] = 1.0,
    model: Model = None,
    air: shared.Air,
    weather_spread: WeatherSpread = True,
    members: shared.Members = 0,
    seed: shared.Seed = 0,
    workers: shared.Workers = None,
) -> None:
    """Smoothed transmission loss all round a source, with coastlines."""
    frequencies, (opened, inputs) = shared.one_or_list(freq, "--freq"), air.open(atmosphere, is_mapped=True)
    if shared.check_outputs(output, inputs):
        from farfield.infrasound.maps.plots import check_mappable

        check_mappable(shared.count_of(frequencies))
    with progress_bar("Mapping") as progress:
        result = infrasound.loss_map(
            opened,
            frequencies,
            range_km,
            place=None if air.lat is None or air.lon is None else (air.lat, air.lon),
            method=method,
            azimuth_step_deg=azimuth_step,
            model=model,
            members=members,
            seed=seed,
            weather_spread=weather_spread,
            workers=workers,
            progress=progress,
        )
    columns = ["latitude", "longitude", *map(str, result.tl_db.dims), *map(str, result)]
    remarks = shared.remarks_on(result, ", in dB re the free field at 1 km")
    outputs.write_each(output, result, result, columns, remarks, lambda: infrasound.plot_loss_map(result))


@with_option_groups
def detectability(
    weather: shared.WeatherNames,
    *,
    stations: Annotated[Path, Option(help="A table with code, latitude and longitude.")],
    output: MapTargets,
    region: Annotated[
        tuple[float, float, float, float],
        Option(metavar="WEST EAST SOUTH NORTH", help="Outer edges, in degrees, with spaces between."),
    ] = options.GLOBE,
    step: Annotated[float, Option(help="Of the map's cells, in degrees.")] = 1.0,
    least_stations: Annotated[int, Option(help="That must detect.", rich_help_panel=_NETWORK)] = options.LEAST_STATIONS,
    probability: Annotated[float, Option(help="That they do.", rich_help_panel=_NETWORK)] = options.PROBABILITY,
    explosive: Annotated[
        options.Explosive, Option(help="A nuclear yield is twice the chemical.", rich_help_panel=_NETWORK)
    ] = "chemical",
    noise: Annotated[
        Path | None, Option(help="A table with frequency_hz and psd_db.", rich_help_panel=_NETWORK)
    ] = None,
    noise_curve: Annotated[
        str | None,
        Option(
            help="For stations with none of their own: low, typical, high or one of the table's.",
            rich_help_panel=_NETWORK,
        ),
    ] = None,
    noise_sd: Annotated[
        float, Option(help="How much the noise varies, in dB.", rich_help_panel=_NETWORK)
    ] = options.NOISE_SD_DB,
    snr: Annotated[float, Option(help="By which the signal must exceed it, in dB.", rich_help_panel=_NETWORK)] = 0.0,
    freq: Annotated[
        list[str] | None, Option(help=f"Hz: {LIST}. Default: octaves from 0.1 to 1.6.", rich_help_panel=_NETWORK)
    ] = None,
    without: Annotated[
        list[str] | None,
        Option(help="Stations that drop out. Default: the one that matters most.", rich_help_panel=_NETWORK),
    ] = None,
    range_km: Annotated[
        float | None,
        Option("--range", help="Farther stations hear nothing. Default: the model's, 8000.", rich_help_panel=_NETWORK),
    ] = None,
    globe: shared.Globe,
    members: Annotated[int, Option(help="Realisations of what the weather leaves unknown.")] = WEATHER_MEMBERS,
    seed: Annotated[int, Option(help="The same seed gives the same members.")] = 0,
    model: Model = None,
    workers: shared.Workers = None,
) -> None:
    """The smallest explosion that a network would detect, in tonnes of TNT."""
    opened, inputs = globe.weather(weather)
    shared.check_outputs(output, [*inputs, stations, *filter(None, [noise])])
    with progress_bar("Listening") as progress:
        result = infrasound.detectability(
            opened,
            stations,
            region=region,
            step_deg=step,
            range_km=range_km,
            noise=noise,
            noise_curve=noise_curve,
            noise_sd_db=noise_sd,
            snr_db=snr,
            least_stations=least_stations,
            probability=probability,
            explosive=explosive,
            without=[code.strip() for codes in without or () for code in codes.split(",")],
            frequency_hz=shared.one_or_list(freq, "--freq") if freq else options.FREQUENCIES_HZ,
            members=members,
            seed=seed,
            model=model,
            workers=workers,
            progress=progress,
        )
    columns = ["latitude", "longitude", *(str(name) for name in result if "station" not in result[name].dims)]
    remarks = [
        *shared.remarks_on(result, ", in tonnes of TNT"),
        f"stations from index 0: {' '.join(result.station.values)}",
    ]
    outputs.write_each(output, result, result, columns, remarks, lambda: infrasound.plot_detectability(result))
    half, most = map(options.in_tonnes, infrasound.yield_over_area(result.yield_t, [50, 95]))
    print(
        f"Smallest yield detected over half of the area: {half}; over 95 % of it: {most} ({explosive}"
        f"{f', by stations within {range_km:g} km' if range_km else ''}).",
        file=sys.stderr,
    )


def finetune(
    atmospheres: Annotated[list[str], Argument(help="Profiles and summary files, or netCDF weather; or a folder.")],
    output: Annotated[Path, Option("--output", "-o", help="The new .safetensors file.")],
    paths: Annotated[int, Option(help="About how many to solve, each at three frequencies.")] = 2000,
    range_km: Annotated[int | None, Option("--range", help="Of each, in hundreds of km. Default: the model's.")] = None,
    epochs: Annotated[int, Option(min=1)] = 6,
    model: Model = None,
    header: shared.Header = None,
    lat: shared.Latitude = None,
    lon: shared.Longitude = None,
    extend: shared.Extend = False,
    workers: shared.Workers = None,
) -> None:
    """Train the emulator further on your own atmospheres."""
    outputs.check_output(output, [".safetensors"], [model_path(model), *weather_files(atmospheres)])
    if (lat is None) != (lon is None):
        raise InputError("a place needs both --lat and --lon; give both, or neither for the whole globe")
    with progress_bar("Solving") as progress:
        scores = infrasound.fine_tune(
            atmospheres,
            output,
            place=None if lat is None or lon is None else (lat, lon),
            extend=extend,
            header=header and str(header),
            paths=paths,
            range_km=range_km,
            epochs=epochs,
            model=model,
            workers=workers,
            progress=progress,
        )
    before, after = scores["before"], scores["after"]
    kind = (
        "at held-out sites" if after["set"] == "held_out_sites" else "held out at random, which flatters the new model"
    )
    change = f"{before['rmse_db']:.2f} dB before, {after['rmse_db']:.2f} dB after"
    print(f"RMSE over {after['examples']} examples {kind}: {change}.")
