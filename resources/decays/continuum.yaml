# An assumed, simple continuum: light hadrons in phase space, without jets. Weights are relative.
rho+ rho- pi+ pi-: 8
rho0 pi+ pi- pi0: 8
omega rho0 pi+ pi-: 7
rho+ pi- pi+ pi- pi0 pi0: 9
rho0 rho+ pi- pi+ pi- pi0: 9
omega pi+ pi- pi+ pi- pi0: 7
eta rho0 pi+ pi- pi0: 6
eta rho+ pi-: 3
eta' rho+ pi- pi0: 2
K*0 K- pi+ pi0: 5
K*+ K- rho0 pi0: 6
K*0 anti-K*0 pi+ pi- pi0: 6
K*+ anti-K0 pi- pi+ pi-: 6
K0 K- rho+ omega: 5
K+ K- pi+ pi- pi+ pi- pi0: 5
phi pi+ pi- pi0 pi0: 2
p+ anti-p- pi+ pi- pi0: 3
p+ anti-n0 pi- rho0: 3
