"""Small files of every format, each holding the same accelerations. Libraries write those that they can."""

import gzip
import io
import tarfile
import zipfile
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

RATE, COUNT, G = 100.0, 240, 9.80665
START = datetime(2024, 3, 21, 14, 5, 9, tzinfo=UTC)
START_SECONDS = START.timestamp()
TIMES = np.arange(COUNT) / RATE
SIGNAL = np.random.default_rng(7).normal(0, 0.5, (2, COUNT)).round(3)  # m/s2
TRIAD = SIGNAL[[0, 1, 0]]
COUNTS_IN_ONE = 1000


def fields(values, spec, across):
    rows = [values[n : n + across] for n in range(0, len(values), across)]
    return "".join("".join(format(value, spec) for value in row) + "\n" for row in rows)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def table(header="time (s),A (m/s2),B (m/s2)", times=TIMES, signal=SIGNAL):
    rows = signal.T if times is None else np.column_stack([times, signal.T])
    return (header + "\n") * bool(header) + "".join(",".join(f"{value:.13g}" for value in row) + "\n" for row in rows)


def at2(count_line=f"NPTS= {COUNT}, DT=   .0100 SEC", what="ACCELERATION", units="G"):
    title = f"PEER NGA STRONG MOTION DATABASE RECORD\nSomewhere, 90\n{what} TIME SERIES IN UNITS OF {units}\n"
    return f"{title}{count_line}\n{fields(SIGNAL[0] / G, '15.7E', 5)}"


def _csmip_header(recorder, station, where):
    return (
        "Uncorrected Accelerogram Data             Processed: 03/22/24, CGS\nRcrd of Thu Mar 21, 2024\n"
        "11111-A0001-24081.01                 Start time:  3/21/24, 14:05: 9.0 UTC (GPS)\nStation No. 11111\n"
        f"Chan {recorder:2}: 180 Deg  (Sta Chn: {station:2})     Location: {where}\n"
    )


def csmip_v2(rows=(0, 1)):
    text = ""
    for row in rows:
        text += "Corrected accelerogram   11111-A0001-24081.01       Chan  1: 180 Deg     from\n"
        text += _csmip_header(1, 7 + row, ("1st Floor: Center", "3rd Floor: West")[row]) + fields([0] * 100, "5d", 16)
        for kind, units, values in (("accel", "cm/sec2", SIGNAL[row] * 100), ("veloc", "cm/sec", TIMES)):
            text += f" {COUNT} points of {kind} data equally spaced at  .010 sec, in {units}. (8f10.5)\n"
            text += fields(values, "10.5f", 8)
        text += "/&  ----------  End of data for channel  1  ----------\n"
    return text


def csmip_v1(gain=1):
    return (
        _csmip_header(1, 7, "Roof")
        + f" {COUNT} Accelerogram points at 100 pts/sec in units of g .      Format: (8f9.6)\n"
        + fields(gain * SIGNAL[0] / G, "9.6f", 8)
        + "/&  ----------  End of Data for Channel  1  ----------\n"
    )


def csmip_film():
    return (
        _csmip_header(1, 7, "Roof").upper()
        + f"NO. OF POINTS =  {COUNT}\nUNITS OF UNCOR ACCEL ARE SEC AND G/10.   MAX  =  .1 G.\n"
        + fields([0.0] * 50, "10.3f", 8)
        + fields(np.column_stack([TIMES, 10 * SIGNAL[0] / G]).ravel(), "7.3f", 10)
        + "/&  ----------  END OF DATA FOR CHANNEL  1  ----------\n"
    )


def cosmos(counts=False):
    integers, reals = np.full(100, -999), np.full(100, -999.0)
    integers[[0, 1, 2, 39, 41, 42, 43, 44]] = 0 if counts else 2, 1, 50 if counts else 4, 2024, 3, 21, 14, 5
    reals[[29, 61, 21, 41, 46]] = 9, 10, 1000, G / 2, 2
    values = (
        fields(np.rint(SIGNAL[0] * COUNTS_IN_ONE).astype(int), "8d", 10)
        if counts
        else fields(SIGNAL[0] * 100, "15.6e", 1)
    )
    return (
        "Corrected acceleration    (Format v01.20 with 3 text lines)\nRecord of a test\n"
        "Sta Chan   4: 90 Deg (Rcrdr Chan  1) Location:Basement\n"
        f" 100 Integer-header values follow on  10 lines, Format= (10I8)\n{fields(integers, '8d', 10)}"
        f" 100 Real-header values follow on  20 lines, Format= (5F15.6)\n{fields(reals, '15.6f', 5)}"
        '   1 Comment line(s) follow, each starting with a "|":\n|<SCNL>11.HNE.NP.--\n'
        f"     {COUNT} acceleration pts, approx 2 secs, Format=({'10I8' if counts else '1E15.6'})\n{values}"
        "End-of-data for ChanHNE\n"
    )


def smc(kind="2 CORRECTED ACCELEROGRAM"):
    integers, reals = np.full(48, -32768), np.full(50, 1.7e38)
    integers[[1, 2, 3, 4, 5, 15, 16]], reals[1] = (2024, 81, 14, 5, 9, 2, COUNT), RATE
    lines = [kind, "*", "ABC", "     2024  03  21    1405", "*", "station = Test     component= 171", *"*****"]
    comments = "|<SCNL>11.HN2.NP.RC\n|<loclbl=>Roof, center<end>\n"
    header = "\n".join(lines) + "\n" + fields(integers, "10d", 8) + fields(reals, "15.7E", 5) + comments
    return header + fields(SIGNAL[0] * 100, "10.3E", 8)


def csmip_even():
    return (
        _csmip_header(1, 7, "Roof").upper()
        + f"NO. OF POINTS =  {COUNT}  RECORD LENGTH = 2.400 SEC   AT 100 SAMPLES/SEC\nUNITS OF UNCOR ACCEL IS G.\n"
        + f"  {COUNT} POINTS OF ACCEL DATA EQUALLY SPACED AT .010 SEC.  (UNITS: G)\n"
        + fields(SIGNAL[0] / G, "9.6f", 8)
        + "/&  ----------  END OF DATA FOR CHANNEL  1  ----------\n"
    )


def usc():
    text = "CORRECTED ACCELEROGRAM  IIBB127  94.610.0 COMP N08W\nFILE 0 OF UNCORRECTED ACCELEROGRAM DATA\nCOMP N08W\n"
    for kind, units, values in (("ACC", "CM/SEC/SEC", SIGNAL[0] * 100), ("VEL", "CM/SEC", TIMES)):
        text += f"   {COUNT} POINTS OF {kind} DATA EQUALLY SPACED AT   .010 SEC.  IN UNITS {units}\n"
        text += fields(values, "10.3f", 8)
    return text


def geonet(component="S16W", row=0, corrected=True, sensor=20, where="Town Hall"):
    """A corrected record has 1 s of padding before its buffer's start."""
    integers, reals, padding = np.zeros(40, int), np.zeros(60), 100 * corrected
    integers[[8, 9, 18, 19, 38, 39]] = 2024, 3, 21, 14, 5, 9000 + 10 * padding
    integers[30:36] = COUNT - padding, padding, 0, COUNT, COUNT * corrected, COUNT * corrected
    reals[[0, 24, 25]] = 200, 0.005, 0.01
    lines = [
        f"{'Corrected' if corrected else 'Uncorrected'} accelerogram 20240321_140500_TALL_{sensor} GNS Science",
        "Site TALL      41 00 00S  175 00 00E", where, *"-" * 7,
        "Instrument corrected data" if corrected else "Raw readings in units of 1.00 mm/s/s  at intervals of 0.010 s",
        "-", f"Component {component}  Accelerometer Axis", *"-" * 3,
    ]  # fmt: skip
    series = [SIGNAL[row] * 1000, *[TIMES] * 2 * corrected]
    header = "\n".join(lines) + "\n" + fields(integers, "8d", 10) + fields(reals, "8.3f", 10)
    return header + "".join(fields(values, "8.1f", 10) for values in series)


def knet():
    return (
        "Origin Time       2024/03/21 23:05:00\nStation Code      ABC001\nRecord Time       2024/03/21 23:05:24\n"
        "Sampling Freq(Hz) 100Hz\nDuration Time(s)  2.4\nDir.              N-S\nScale Factor      100(gal)/1000\n"
        "Memo.\n" + fields(np.rint(SIGNAL[0] * COUNTS_IN_ONE).astype(int), "9d", 8)
    )


def esm(kind="ACCELERATION"):
    return (
        "EVENT_NAME: TEST\nNETWORK: IT\nSTATION_CODE: ABC\nLOCATION: \n"
        f"DATE_TIME_FIRST_SAMPLE_YYYYMMDD_HHMMSS: 20240321_140509.000\nSAMPLING_INTERVAL_S: 0.010000\nNDATA: {COUNT}\n"
        f"STREAM: HNE\nUNITS: cm/s^2\nDATA_TYPE: {kind}\nUSER5: \n" + fields(SIGNAL[0] * 100, ".6f", 1)
    )


def lvm(pause=0.0):
    text = "LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t,\nX_Columns\tNo\n***End_of_Header***\t\n"
    for second, half in ((9, SIGNAL[:, : COUNT // 2]), (10.2 + pause, SIGNAL[:, COUNT // 2 :])):
        rows = {"Samples": COUNT // 2, "Date": "2024/03/21", "Time": f"14:05:{second:05.2f}", "Y_Unit_Label": "m/s^2",
                "X_Dimension": "Time", "X0": 0.0, "Delta_X": 0.01}  # fmt: skip
        text += "\t\nChannels\t2\t\n" + "".join(f"{key}\t{value}\t{value}\t\n" for key, value in rows.items())
        text += "***End_of_Header***\t\t\nX_Value\tA\tB\tComment\n" + "".join(f"\t{a}\t{b}\n" for a, b in half.T)
    return text.replace(".", ",")


def toa5():
    rows = (f'"2024-03-21 14:05:{9 + n / RATE:05.2f}",{n},12.9,{a},{b}\r\n' for n, (a, b) in enumerate(SIGNAL.T))
    return (
        '"TOA5","Site","CR1000X","1","Std.03","CPU:a.CR1X","2","Fast"\r\n"TIMESTAMP","RECORD","BattV","A","B"\r\n'
        '"TS","RN","Volts","m/s^2","m/s^2"\r\n"","","Smp","Smp","Smp"\r\n' + "".join(rows)
    )


def _rows(columns, spec, separator):
    return "".join(separator.join(format(value, spec) for value in row) + "\n" for row in zip(*columns, strict=True))


def gulf_coast():
    """Its clock starts 0.25 s before its first row."""
    return (
        ";Title, http://www.gcdataconcepts.com, x2-2,Kionix\n;Start_time, 2024-03-21, 14:05:08.750\n"
        ";Temperature, -999.00, deg C,  Vbat, 4222, mv\n;SampleRate, 100,Hz\n;Deadband, 0, counts\n"
        ";Headers, time,Ax,Ay\n"
        + _rows([TIMES + 0.25, *np.rint(SIGNAL * COUNTS_IN_ONE)], "g", ",")
        + "; 2 stopping logging: shutdown: switched off\n"
    )


def twincat(separator="\t", filetime=False):
    first = round((START_SECONDS + 11_644_473_600) * 10**7)
    heads = {
        "Name": "AB",
        "Data-Type": ["REAL64"] * 2,
        "SampleTime[ms]": ["10"] * 2,
        "Offset": "00",
        "Unit": ["m/s^2"] * 2,
    }
    lines = [["Name", "Scope Project"], ["Starttime of export", str(first), "21 March 2024", "15:05:09.000"], []]
    lines += [[key, a, key, b] for key, (a, b) in heads.items()] + [[]]
    clock = [str(first + 10**5 * n if filetime else 10 * n) for n in range(COUNT)]
    lines += [[time, str(a), time, str(b)] for time, (a, b) in zip(clock, SIGNAL.T, strict=True)] + [[], ["EOF"]]
    return "".join(separator.join(cells) + "\r\n" for cells in lines)


def cwa():
    return (
        "#Earthquake Information\n#Origin Time(GMT+08): 2024/03/21-22:05:20\n\n#StationCode: ABC\n"
        "#StartTime(GMT+08): 2024/03/21-22:05:09.000\n#RecordLength(sec): 2.4\n#SampleRate(Hz): 100\n"
        "#AmplitudeUnit:  gal. DCoffset(corr)\n#AmplitudeMAX. U:    1.196~   -1.017\n"
        "#DataSequence: Time U(+); N(+); E(+)\n#Data: 4F10.3 \n" + _rows([TIMES, *100 * TRIAD], "10.3f", "")
    )


def afad(count=COUNT, date="21/03/2024"):
    return (
        "STRONG GROUND MOTION RECORDS OF TURKIYE\nPLACE                   : AYDIN GERMENCİK\n"
        f"EARTHQUAKE DATE         : 2024/03/21 14:05:20 (GMT)\nRECORD TIME             : {date} 14:05:09.000000 (GMT)\n"
        f"NUMBER OF DATA          : {count}\nSAMPLING INTERVAL (sec) : 0.01\n"
        "RAW PGA VALUES (gal)    : (N-S) 13.2 (E-W) 12.1 (U-D) 9.8\nCopyright EARTHQUAKE DEPARTMENT\n"
        "       N-S          E-W          U-D\n" + _rows(100 * TRIAD, "13.6f", "")
    ).encode("cp1254")


def jma():
    return (
        "SITE CODE= 00000試験点,35.0,135.0, 10,6.0\n LAT.=   35.0000\n LON.=  135.0000\n SAMPLING RATE= 100Hz\n"
        " UNIT  = gal(cm/s/s)\nINITIAL TIME = 2024 03 21 23 05 09\n NS,EW,UD\n" + _rows(100 * TRIAD, ".3f", ",")
    ).encode("shift_jis")


def unam():
    return (
        "ARCHIVO ESTANDAR DE ACELERACION:\nCOORDENADAS DE LA ESTACION             : 19.33024 LAT. N\n"
        "                                       : 99.181076 LONG. W\nALTITUD (msnm)                         : 2240\n"
        "INTERVALO DE MUESTREO, C1-C6 (s)       : /0.01/0.01/0.01\n"
        f"NUM. TOTAL DE MUESTRAS, C1-C6          : /{COUNT}/{COUNT}/{COUNT}\n"
        "UNIDADES DE LOS DATOS                  : Gal (cm/s/s)\nDATOS DE ACELERACION:\n---------+---------+\n"
        "   CANAL-1   CANAL-2   CANAL-3\n         V      N90E      N00E\n---------+---------+\n"
        + _rows(100 * TRIAD, "10.3f", "")
    )


def movella(clock=2**32 - 10**6):
    rows = (f"{n},{(clock + 10_000 * n) % 2**32},1.5,{a},{b},0.2\n" for n, (a, b) in enumerate(SIGNAL.T))
    header = "PacketCounter,SampleTimeFine,Euler_X,Acc_X,Acc_Y,Gyr_X\n"
    return "sep=,\nStartTime: ,2024-03-21_07:05:09_000 PDT\n© Movella\n\n" + header + "".join(rows)


def miniseed(channels=None, start=START_SECONDS, rate=RATE, version=2, code="HN", kind="i"):
    from pymseed import DataEncoding, MS3TraceList

    channels = channels or dict(zip("EN", np.rint(SIGNAL * COUNTS_IN_ONE), strict=True))
    traces = MS3TraceList()
    for letter, values in channels.items():
        source = f"FDSN:XX_TALL__{code[0]}_{code[1]}_{letter}"
        traces.add_data(source, np.asarray(values, kind), kind, rate, starttime=round(start * 1e6) * 1000)
    encoding = DataEncoding.STEIM2 if kind == "i" else DataEncoding.FLOAT64
    return b"".join(traces.generate(max_record_length=256, encoding=encoding, format_version=version))


def stationxml(units="M/S**2"):
    channels = "".join(
        f'<Channel code="HN{letter}" locationCode="" {dates}><Azimuth>{azimuth}</Azimuth><Dip>0</Dip><Response>'
        f"<InstrumentSensitivity><Value>{value}</Value><InputUnits><Name>{units}</Name></InputUnits>"
        "</InstrumentSensitivity></Response></Channel>"
        for letter, azimuth in (("E", 100), ("N", 10))
        for dates, value in (('endDate="2020-01-01T00:00:00Z"', 5), ('startDate="2020-01-01T00:00:00"', COUNTS_IN_ONE))
    )
    return (
        '<?xml version="1.0"?><FDSNStationXML xmlns="http://www.fdsn.org/xml/station/1"><Network code="XX">'
        f'<Station code="TALL">{channels}</Station></Network></FDSNStationXML>'
    )


def _in_memory(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def _on_disk(write):
    with TemporaryDirectory() as folder:
        write(f"{folder}/a")
        return Path(folder, "a").read_bytes()


def _through_obspy(format):
    obspy = pytest.importorskip("obspy")
    header = {"network": "XX", "station": "TALL", "channel": "HNE", "sampling_rate": RATE, "starttime": START}
    return _on_disk(lambda path: obspy.Trace(SIGNAL[0].astype("f4"), header).write(path, format))


def _tdms(stream):
    from nptdms import ChannelObject, TdmsWriter

    details = {"wf_increment": 0.01, "unit_string": "g", "wf_start_time": np.datetime64("2024-03-21T14:05:09", "us")}
    with TdmsWriter(stream) as writer:
        writer.write_segment(
            [ChannelObject("Run", name, row / G, details) for name, row in zip("AB", SIGNAL, strict=True)]
        )


def _hdf5(stream):
    import h5py

    with h5py.File(stream, "w") as root:
        root.attrs["sample_rate"] = RATE
        for name, row in zip("AB", SIGNAL, strict=True):
            root.create_dataset(f"run/{name}", data=row * 100, compression="gzip").attrs["units"] = "gal"


def _mat73():
    import h5py

    def write(stream):
        with h5py.File(stream, "w", userblock_size=512) as root:
            root["acc"], root["dt"] = SIGNAL, [[0.01]]
            root["units"] = np.array([[ord(letter)] for letter in "m/s2"], "u2")
            root["units"].attrs["MATLAB_class"] = np.bytes_("char")

    return b"MATLAB 7.3 MAT-file" + _in_memory(write)[19:]


def _mat(stream, **options):
    from scipy.io import savemat

    savemat(
        stream,
        {
            "run": {
                "t": TIMES,
                "acc": SIGNAL.T,
                "units": "m/s^2",
                "names": np.array(["A", "B"], "O" if options else "U"),
            },
            "gain": 2.0,
        },
        **options,
    )


def _parquet(stream):
    import polars as pl

    times = np.datetime64("2024-03-21T14:05:09", "ms") + 10 * np.arange(COUNT)
    pl.DataFrame({"A [m/s2]": SIGNAL[0], "B [m/s2]": SIGNAL[1], "when": times, "note": "ok"}).write_parquet(stream)


def _xlsx(stream):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Notes on the test", 3])
    sheet = book.create_sheet("Data")
    for row in (["Shake test"], [], ["Time", "A", "B"], ["s", "m/s²", "m/s²"], *np.c_[TIMES, SIGNAL.T].tolist()):
        sheet.append(row)
    book.save(stream)


def uff_164(lengths_in_a_metre):
    factors = f"{lengths_in_a_metre:25.17E}{1:25.17E}{1:25.17E}\n{273.15:25.17E}".replace("E", "D")
    return f"    -1\n   164\n         9User                         2\n{factors}\n    -1\n".encode()


def _uff(binary, label="m/s^2", gain=1):
    import pyuff

    sets = [
        pyuff.prepare_58(
            binary=binary, func_type=1, id1=name, rsp_node=1, rsp_dir=1, ref_node=0, ref_dir=0, x=TIMES,
            abscissa_spacing=1, abscissa_spec_data_type=17, ordinate_spec_data_type=12, orddenom_spec_data_type=0,
            ordinate_axis_units_lab=label, data=gain * row,
        )
        for name, row in zip("AB", SIGNAL, strict=True)
    ]  # fmt: skip
    return _on_disk(lambda path: pyuff.UFF(path).write_sets(sets, "add"))


def _tar(stream):
    with tarfile.open(fileobj=stream, mode="w") as archive:
        member = tarfile.TarInfo("event/ABC001.NS")
        member.size = len(knet())
        archive.addfile(member, io.BytesIO(knet().encode()))


SEED = ["XX.TALL..HNE", "XX.TALL..HNN"]
# Each format's writer, its channels' names, and whether it states a start time.
FORMATS = {
    "csv": (table, ["A", "B"], False),
    "opensees": (lambda: table("").replace(",", " "), ["1", "2"], False),
    "at2": (at2, ["1"], False),
    "at2-old": (lambda: at2(f"  {COUNT}    0.0100    NPTS, DT"), ["1"], False),
    "csmip-v2": (csmip_v2, ["7", "8"], True),
    "csmip-v1": (csmip_v1, ["7"], True),
    "csmip-film": (csmip_film, ["7"], True),
    "csmip-even": (csmip_even, ["7"], True),
    "usc": (usc, ["N08W"], False),
    "geonet-v1a": (lambda: geonet(corrected=False), ["TALL.20.S16W"], True),
    "geonet-v2a": (geonet, ["TALL.20.S16W"], True),
    "cosmos-csmip-end": (lambda: cosmos().replace("End-of-data", "/&  -----  End of data"), ["NP.11..HNE"], True),
    "cosmos-v2": (cosmos, ["NP.11..HNE"], True),
    "cosmos-v0": (lambda: cosmos(counts=True), ["NP.11..HNE"], True),
    "smc": (smc, ["NP.11.RC.HN2"], True),
    "knet": (knet, ["ABC001.NS"], True),
    "knet-tar-gz": (lambda: gzip.compress(_in_memory(_tar), mtime=0), ["ABC001.NS"], True),
    "esm": (esm, ["IT.ABC..HNE"], True),
    "lvm": (lvm, ["A", "B"], True),
    "toa5": (toa5, ["A", "B"], True),
    "twincat": (twincat, ["A", "B"], True),
    "twincat-filetime": (lambda: twincat(",", filetime=True), ["A", "B"], True),
    "cwa": (cwa, ["U", "N", "E"], True),
    "afad": (afad, ["N-S", "E-W", "U-D"], True),
    "jma": (jma, ["NS", "EW", "UD"], True),
    "unam": (unam, ["V", "N90E", "N00E"], False),
    "movella": (movella, ["Acc_X", "Acc_Y"], True),
    "miniseed2-zip": (lambda: zipped({"a.mseed": miniseed(), "a.xml": stationxml()}), SEED, True),
    "miniseed3-zip": (lambda: zipped({"a.xml": stationxml(), "a.ms3": miniseed(version=3)}), SEED, True),
    "sac": (lambda: _through_obspy("SAC"), SEED[:1], True),
    "slist": (lambda: _through_obspy("SLIST"), SEED[:1], True),
    "tdms": (lambda: _in_memory(_tdms), ["A", "B"], True),
    "uff": (lambda: _uff(0), ["A", "B"], False),
    "uff-164": (lambda: uff_164(1000) + _uff(0, "NONE", 1000), ["A", "B"], False),
    "uff-binary": (lambda: _uff(1), ["A", "B"], False),
    "hdf5": (lambda: _in_memory(_hdf5), ["A", "B"], False),
    "mat": (lambda: _in_memory(_mat), ["A", "B"], False),
    "mat-compressed": (lambda: _in_memory(lambda stream: _mat(stream, do_compression=True)), ["A", "B"], False),
    "mat-7.3": (_mat73, ["1", "2"], False),
    "parquet": (lambda: _in_memory(_parquet), ["A", "B"], True),
    "xlsx": (lambda: _in_memory(_xlsx), ["A", "B"], False),
    "npy": (lambda: _in_memory(lambda stream: np.save(stream, np.c_[TIMES, SIGNAL.T])), ["1", "2"], False),
    "npz": (lambda: _in_memory(lambda stream: np.savez(stream, A=SIGNAL[0], B=SIGNAL[1], fs=100)), ["A", "B"], False),
}
WITHOUT_UNITS = {"opensees", "sac", "slist", "npy", "npz"}


@cache
def sample(format):
    data = FORMATS[format][0]()
    return data.encode() if isinstance(data, str) else data


def save(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def building(*channels, more="", **records):
    from afterquake.readers.building_file import parse_building

    sensors = (one if "\n" in one else f'channel = "{one}"\n' for one in channels)
    return parse_building(
        f"storeys = 9\n{more}\n[records]\n"
        + "".join(f"{key} = {value!r}\n" for key, value in records.items())
        + "".join(f'[[sensors]]\nfloor = {n}\ndirection = "x"\n{one}' for n, one in enumerate(sensors, 1))
    )
