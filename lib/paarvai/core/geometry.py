"""Shapes as Shapely geometries."""

import shapely

from paarvai.core.shapes import Shape


def build_geometry(shape: Shape) -> shapely.Geometry:
    """Return the area that `shape` covers, which is valid even if its outline crosses itself."""
    if shape.kind == "stroke":
        return shapely.LineString([*shape.points, shape.points[-1]]).buffer(max(shape.radius, 0.5))
    return shapely.make_valid(shapely.Polygon(shape.get_outline()), method="structure", keep_collapsed=False)
