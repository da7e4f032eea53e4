"""What a drift changes in a law: per unit time along a flow, or in one step of a map.

Beyond each end of the mesh the law is a power tail of a given index, which feeds mass back in.
"""

from collections.abc import Callable

import numpy as np

from flmc_theory.arrays import Array, Function
from flmc_theory.grid.mesh import Mesh, conserving
from flmc_theory.numerics.panels import basis, density_basis, gauss
from flmc_theory.numerics.roots import roots

# A step shorter than this share of a panel is lost to rounding, and equals the flow's to the same share.
_SHORTEST_SHIFT = 1e-8
_TAIL_CELLS = 3.0 ** np.arange(13)


def flow_change(mesh: Mesh, order: int, velocity: Function, indices: tuple[float, float]) -> Array:
    """The upwind Galerkin matrix of ρ ↦ −(velocity·ρ)′."""
    change = mesh.zero_operator(order)
    rows, modes = np.arange(1, len(mesh) + 1), np.arange(order)
    shares, weights = gauss(order + 6)
    # P_i′ = Σ (2l + 1) P_l over l = i − 1, i − 3, …
    below = (modes[:, None] < modes) & ((modes - modes[:, None]) % 2 == 1)
    slopes = 2 * density_basis(shares, order) @ below
    rates = velocity(mesh.origin + mesh.at(shares)) / mesh.widths[:, None]
    change[rows, :, rows] = (slopes.T * (rates * weights)[:, None, :]) @ density_basis(shares, order)

    for side, end, index in ((-1, 0, indices[0]), (1, -1, indices[1])):
        near, far = basis(np.array([1 + side, 1 - side]) / 2, order)
        # Just inside each panel, since the velocity may jump on an edge.
        speed = side * velocity(mesh.origin + mesh.at(np.array([0.5 + side * (0.5 - 1e-9)])))[:, 0]
        outflow = (np.maximum(speed, 0) / mesh.widths)[:, None, None] * near * (2 * modes + 1)
        change[rows, :, rows] -= near[:, None] * outflow
        change[rows + side, :, rows] += far[:, None] * outflow
        change[rows[end], :, end, 0] = near * max(-speed[end], 0) * index / abs(mesh.edges[end])
    change[[0, -1], 1:] = 0
    return conserving(change)


def map_change(mesh: Mesh, order: int, shift: Function, indices: tuple[float, float]) -> Array:
    """The Galerkin matrix of x ↦ x + shift(x), less the identity. The map may fold."""
    edges, count = mesh.edges, len(mesh)
    cell_edges = np.r_[edges[0] * _TAIL_CELLS[:0:-1], edges, edges[-1] * _TAIL_CELLS[1:]]
    starts, widths = cell_edges[:-1], np.diff(cell_edges)
    owners = np.clip(np.arange(len(starts)) - len(_TAIL_CELLS) + 2, 0, count + 1)

    def image(cell: Array, share: Array) -> Array:
        """Measured from the cell's own start, which keeps a short step's digits."""
        along = share * widths[cell]
        return along + shift(mesh.origin + starts[cell] + along)

    cell, low, high = _pieces(edges, starts, image, 3 * order)
    shares, weights = gauss(order + 4)
    nodes = low[:, None] + (high - low)[:, None] * shares
    landed = image(cell[:, None], nodes)
    source = owners[cell]
    target = np.searchsorted(edges, starts[cell] + image(cell, (low + high) / 2))
    panel = np.clip(target - 1, 0, count - 1)
    across = ((starts[cell] - edges[panel])[:, None] + landed) / mesh.widths[panel, None]
    tested = basis(np.clip(across, 0, 1), order)
    density = density_basis(nodes, order)
    for row, end, index in ((0, edges[0], indices[0]), (count + 1, edges[-1], indices[1])):
        tail = cell[source == row, None]
        beyond = (starts[tail] + nodes[source == row] * widths[tail]) / end
        density[source == row] = 0
        density[source == row, :, 0] = index * beyond ** (-index - 1) * widths[tail] / abs(end)
    blocks = (tested * ((high - low)[:, None] * weights)[..., None]).transpose(0, 2, 1) @ density

    change = mesh.zero_operator(order)
    np.add.at(change.transpose(0, 2, 1, 3), (target, source), blocks)
    rows = np.arange(1, count + 1)
    change[rows, :, rows] -= np.eye(order)
    change[[0, -1], 1:] = 0
    slow = np.abs(shift(mesh.origin + mesh.at(shares))).max(axis=1) < _SHORTEST_SHIFT * mesh.widths
    if slow.any():
        slow = np.r_[slow[0], slow, slow[-1]]
        change[:, :, slow] = flow_change(mesh, order, shift, indices)[:, :, slow]
    return conserving(change)


def _pieces(
    edges: Array, starts: Array, image: Callable[[Array, Array], Array], samples: int
) -> tuple[Array, Array, Array]:
    """Cut each cell where its image crosses an edge. Gives each piece's cell and its ends, as shares."""
    cells = np.arange(len(starts))
    # Dense toward the ends, where a cusp on an edge folds the map.
    shares = (1 - np.cos(np.linspace(0, np.pi, samples))) / 2
    rows = np.searchsorted(edges, starts[:, None] + image(cells[:, None], shares))
    crossed = np.abs(np.diff(rows, axis=1)).ravel()
    interval = np.repeat(np.arange(len(crossed)), crossed)
    cell, sample = np.divmod(interval, samples - 1)
    before, after = rows[cell, sample], rows[cell, sample + 1]
    nth = np.arange(len(interval)) - np.repeat(np.cumsum(crossed) - crossed, crossed)
    goal = edges[np.minimum(before, after) + nth] - starts[cell]
    low, high = shares[sample], shares[sample + 1]
    crossings = roots(lambda at, cell, goal: image(cell, at) - goal, low, high, cell, goal, within=1e-17)
    cell, cuts = np.r_[cell, cells, cells], np.r_[crossings, np.zeros(len(cells)), np.ones(len(cells))]
    ordered = np.lexsort((cuts, cell))
    cell, cuts = cell[ordered], cuts[ordered]
    piece = np.diff(cuts) > 0
    return cell[:-1][piece], cuts[:-1][piece], cuts[1:][piece]
