"""One word, 40 by 20 pixels at (20, 30) on an image of 200 by 100, as each tool would write it."""

import base64
import json

import numpy as np

from paarvai.imaging.encode import png

SIZE = (200, 100)
CORNERS = [[20, 30], [60, 30], [60, 50], [20, 50]]
WORD_MASK = np.zeros(SIZE[::-1], bool)
WORD_MASK[30:50, 20:60] = True


def make_labelme(*shapes, size=SIZE, name="a.png"):
    shapes = [{"label": "text", "shape_type": "polygon", "points": CORNERS, **shape} for shape in shapes]
    return json.dumps({"shapes": shapes, "imagePath": name, "imageWidth": size[0], "imageHeight": size[1]})


def make_coco(*annotations, size=SIZE, name="a.png"):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": name, "width": size[0], "height": size[1]}],
            "categories": [{"id": 1, "name": "text"}, {"id": 2, "name": "logo"}],
            "annotations": [{"image_id": 7, "category_id": 1, **entry} for entry in annotations],
        }
    )


def make_cvat(shapes, name="a.png"):
    return f'<annotations><image name="{name}" width="200" height="100">{shapes}</image></annotations>'


def make_label_studio(*values, **task):
    results = [{"id": "r", "original_width": 200, "original_height": 100, "value": value} for value in values]
    data = {"ocr": "/data/upload/3/0a1b2c3d-a.png"}
    return json.dumps([{"data": data, "annotations": [{"result": results}], **task}])


def encode_rle(mask):
    edges = np.flatnonzero(np.diff(mask.ravel(), prepend=False))
    return np.diff([0, *edges, mask.size]).tolist()


def encode_brush_rle(mask):
    """Label Studio's packing, with a literal run for the first pixel."""
    lengths = [4 * length for length in encode_rle(mask)]
    lengths[0] -= 4
    bits = f"{4 * mask.size:032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}" + f"000{3:03b}" + "0" * 32
    bits += "".join(f"111{length - 1:016b}{255 * (n % 2):08b}" for n, length in enumerate(lengths))
    return [int(bits[position : position + 8].ljust(8, "0"), 2) for position in range(0, len(bits), 8)]


_BOX = {"x": 10, "y": 30, "width": 20, "height": 20}
_PATCH = base64.b64encode(png(np.ones((20, 40), np.uint8))).decode()
_BITMASK = base64.b64encode(png(np.dstack([WORD_MASK * np.uint8(255)] * 4))).decode()
_RLE = {"size": [100, 200], "counts": encode_rle(WORD_MASK.T)}
_VOC = (
    "<annotation><filename>a.png</filename><object><name>text</name><bndbox>"
    "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object></annotation>"
)
SAMPLES = {
    "icdar 2015": ("gt_a.txt", "20,30,60,30,60,50,20,50,சொல்\n"),
    "icdar 2013 train": ("gt_a.txt", '20 30 60 50 "சொல்"\n'),
    "icdar 2013 test": ("gt_a.txt", '20, 30, 60, 50, "சொல்"\n'),
    "msra": ("a.gt", "0 0 30 20 20 40 1.5707963\n"),
    "ppocr": ("Label.txt", f'other/a.png\t[{{"transcription": "சொல்", "points": {CORNERS}}}]\n'),
    "labelme polygon": ("a.json", make_labelme({"description": "சொல்"}, name="..\\pictures\\a.png")),
    "labelme rectangle": (
        "a.json",
        make_labelme({"shape_type": "rectangle", "points": [[60, 50], [20, 30]]}),
    ),
    "labelme mask": (
        "a.json",
        make_labelme({"shape_type": "mask", "points": [[20, 30], [59, 49]], "mask": _PATCH}),
    ),
    "coco polygon": ("all.json", make_coco({"segmentation": [np.ravel(CORNERS).tolist()], "text": "சொல்"})),
    "coco box": ("all.json", make_coco({"segmentation": [], "bbox": [20, 30, 40, 20]})),
    "coco rle": (
        "all.json",
        make_coco({"segmentation": {"size": [100, 200], "counts": encode_rle(WORD_MASK.T)}}),
    ),
    "cvat rotated box": (
        "all.xml",
        make_cvat('<box label="Text" xtl="30" ytl="20" xbr="50" ybr="60" rotation="90"/>'),
    ),
    "cvat polygon": (
        "all.xml",
        make_cvat(
            '<polygon label="text" points="20,30;60,30;60,50;20,50">'
            '<attribute name="text">சொல்</attribute></polygon>'
        ),
    ),
    "cvat mask": (
        "all.xml",
        make_cvat('<mask label="text" rle="0, 800" left="20" top="30" width="40" height="20"/>'),
    ),
    "icdar mlt": ("gt_a.txt", "20,30,60,30,60,50,20,50,Tamil,சொல்\n"),
    "coco two-corner polygon": (
        "all.json",
        make_coco({"segmentation": [[20, 30, 60, 50]], "bbox": [20, 30, 40, 20]}),
    ),
    "coco from a cvat brush": (
        "all.json",
        make_coco({"segmentation": _RLE, "iscrowd": 1, "attributes": {"occluded": False}}),
    ),
    "voc": ("a.xml", _VOC.format(21, 31, 60, 50)),
    "voc from cvat": ("a.xml", _VOC.format("20.0", "30.0", "60.0", "50.0")),
    "alto": (
        "a.xml",
        '<alto xmlns="urn:any"><Layout><Page WIDTH="2000" HEIGHT="1000"><TextBlock>'
        '<TextLine HPOS="200" VPOS="300" WIDTH="400" HEIGHT="200"><String CONTENT="சொல்"/></TextLine>'
        "</TextBlock></Page></Layout></alto>",
    ),
    "page xml": (
        "a.xml",
        '<PcGts><Page imageFilename="a.png" imageWidth="200" imageHeight="100"><TextRegion><TextLine>'
        '<Coords points="20,30 60,30 60,50 20,50"/><TextEquiv><Unicode>சொல்</Unicode></TextEquiv>'
        "</TextLine></TextRegion></Page></PcGts>",
    ),
    "studio bitmask": (
        "all.json",
        make_label_studio({"imageDataURL": f"data:image/png;base64,{_BITMASK}", "bitmasklabels": ["text"]}),
    ),
    "studio ocr": (
        "all.json",
        make_label_studio(_BOX, {**_BOX, "labels": ["Text"]}, {**_BOX, "text": ["சொல்"]}),
    ),
    "studio rotated box": (
        "all.json",
        make_label_studio(
            {"x": 30, "y": 30, "width": 10, "height": 40, "rotation": 90, "rectanglelabels": ["text"]}
        ),
    ),
    "studio polygon": (
        "all.json",
        make_label_studio({"points": [[x / 2, y] for x, y in CORNERS], "polygonlabels": ["text"]}),
    ),
    "studio brush": (
        "all.json",
        make_label_studio({"rle": encode_brush_rle(WORD_MASK), "brushlabels": ["text"]}),
    ),
}
