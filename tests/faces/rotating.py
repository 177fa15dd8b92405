import cv2
import numpy as np

from seamlight.faces.records import Region


def rotated(picture, angle):
    """The picture turned clockwise on a canvas that holds it all, and the matrix that did it."""
    size = np.array(picture.shape[1::-1])
    matrix = cv2.getRotationMatrix2D((size - 1) / 2, -angle, 1)
    canvas = (abs(matrix[:, :2]) @ size).round().astype(int)
    matrix[:, 2] += (canvas - size) / 2
    return cv2.warpAffine(picture, matrix, canvas.tolist(), flags=cv2.INTER_CUBIC), matrix


def rotated_region(region, matrix, angle):
    return Region(*matrix @ (region.x, region.y, 1), region.side, region.angle + angle)


def degrees_between(one, other):
    return abs((one - other + 180) % 360 - 180)
