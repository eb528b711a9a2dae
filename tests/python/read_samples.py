"""Prints what fastavro and astropy read in the sample data, as JSON Lines for samples_test.cc."""

import gzip
import io
import json
import sys
import warnings
import zlib
from pathlib import Path

import fastavro
import numpy as np
from astropy.io import fits
from astropy.table import Table


def summary(pixels):
    values = np.ascontiguousarray(np.where(np.isfinite(pixels), pixels, 0), "<f4")
    return {"shape": values.shape, "crc": zlib.crc32(values), "nan": int(np.isnan(pixels).sum())}


def cutout(field):
    data = field if isinstance(field, bytes) else gzip.decompress(field["stampData"])
    return fits.open(io.BytesIO(data), ignore_missing_simple=True)[0]


def alert(record):
    hdus = [cutout(record["cutout" + name]) for name in ("Science", "Template", "Difference")]
    found = {"planes": [summary(hdu.data) for hdu in hdus], "dip": False}
    if "diaSource" in record:
        source, header = record["diaSource"], hdus[2].header
        found |= {"id": str(source["diaSourceId"]), "dip": source["isNegative"]}
        at = [round(header[key]) for key in ("CRPIX1", "CRPIX2")]
    else:
        source = record["candidate"]
        found["id"] = str(source["candid"])
        # Not the rule that rbserve uses, which goes by the cutout's size.
        at = [min(round(source[key]), 32) for key in ("xpos", "ypos")]
    return found | {"centre": float(hdus[2].data[at[1] - 1, at[0] - 1])}


def alerts(path):
    with path.open("rb") as file:
        return [alert(record) for record in fastavro.reader(file)]


def images(path):
    found = []
    for index, hdu in enumerate(fits.open(path)):
        if hdu.is_image and hdu.data is not None:
            planes = hdu.data.reshape(-1, *hdu.data.shape[-2:]).astype(float)
            for number, plane in enumerate(planes, 1):
                selector = f"[{index}]" + (f"[{number}]" if len(planes) > 1 else "")
                sample = plane.ravel()[:: max(1, plane.size // 3000)]
                pixels = [None if np.isnan(value) else value for value in sample]
                found.append({"selector": selector, "shape": plane.shape, "pixels": pixels})
    return found


def catalogue(path):
    if path.suffix == ".cat":
        table = Table.read(path, format="ascii.sextractor")
    elif len(hdus := fits.open(path)) > 1:
        table = Table(hdus[-1].data)
    else:
        return None
    return {name: table[name].tolist() for name in table.colnames if table[name].ndim == 1}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    read = {"alerts": alerts, "images": images, "catalogue": catalogue}[sys.argv[1]]
    for folder in sys.argv[2:]:
        for path in sorted(Path(folder).rglob("*.*")):
            print(json.dumps({"file": str(path), "read": read(path)}))
