# The detector of the toy data. It differs a little from the MC's, as a real one does, so that
# the Gaussian convolutions and the data/MC corrections have something to correct. All assumed.
from: besiii_mc.yaml
tracking:
  plateau: 0.91575  # 0.99 of the MC's
  curvature_resolution: 0.0034
  scattering_resolution: 0.0045
calorimeter:
  efficiency: 0.9702  # 0.99 of the MC's
