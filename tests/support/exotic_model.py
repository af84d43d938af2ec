"""A UFO model for the tests, with one of each thing that is hard to compile. It is no theory of anything.

It is copied into a package that MadGraph imports with the standard library off its path, so it imports built-ins only.
"""

import sys

all_particles, all_parameters, all_couplings, all_lorentz, all_vertices = [], [], [], [], []
all_orders, all_functions, all_running_elements = [], [], []
gauge = [0]
# ALOHA looks structures up by name in these modules.
lorentz = propagators = function_library = sys.modules[__name__]


class Entry:
    def __init__(self, registry, **fields):
        vars(self).update(fields)
        registry.append(self)

    def __str__(self):
        return self.name

    def get(self, field):
        return getattr(self, field)

    def set(self, field, value):
        setattr(self, field, value)

    def get_all(self):
        return vars(self)


def external(name, value, block, code):
    return Entry(
        all_parameters,
        name=name,
        nature="external",
        type="real",
        value=value,
        texname=name,
        lhablock=block,
        lhacode=[code],
    )


def internal(name, value):
    return Entry(all_parameters, name=name, nature="internal", type="real", value=value, texname=name)


def particle(name, code, spin, mass=0, width=0, antiname=None, **more):
    """Returns the particle and its antiparticle. `spin` is 2s + 1."""
    fields = {
        "spin": spin,
        "color": 1,
        "charge": 0,
        "propagating": True,
        "goldstoneboson": False,
        "line": "straight",
        "selfconjugate": not antiname,
        **more,
    }
    fields["mass"] = external(f"M{name}", mass, "MASS", code) if mass else ZERO
    fields["width"] = external(f"W{name}", width, "DECAY", code) if width else ZERO
    pair = [(name, antiname or name, code), *([(antiname, name, -code)] if antiname else [])]
    made = [
        Entry(all_particles, name=a, antiname=b, texname=a, antitexname=b, pdg_code=pdg, **fields) for a, b, pdg in pair
    ]
    return made[0], made[-1]


def vertex(particles, *terms):
    """Each term is a Lorentz structure and the value of its coupling."""
    spins = [member.spin for member in particles]
    letters = "".join(" SFVRT"[spin] for spin in spins)
    structures = [
        Entry(all_lorentz, name=f"{letters}{len(all_lorentz) + 1}", spins=spins, structure=structure)
        for structure, _ in terms
    ]
    couplings = {
        (0, i): Entry(
            all_couplings, name=f"GC_{len(all_couplings) + 1}", value=value, order={"QED": len(particles) - 2}
        )
        for i, (_, value) in enumerate(terms)
    }
    Entry(
        all_vertices,
        name=f"V_{len(all_vertices) + 1}",
        particles=particles,
        color=["1"],
        lorentz=structures,
        couplings=couplings,
    )


Entry(all_orders, name="QED", expansion_order=99, hierarchy=1, perturbative_expansion=0)
ZERO = internal("ZERO", "0.0")
external("aEWM1", 130.0, "SMINPUTS", 1)
external("aS", 0.118, "SMINPUTS", 3)
internal("G", "2*cmath.sqrt(aS)*cmath.sqrt(cmath.pi)")
external("kappa", 1e-3, "EXOTIC", 1)
wilson = external("wilson", 1e-6, "WILSON", 1)
Entry(all_running_elements, name="R1", run_objects=[[wilson, wilson, all_parameters[2]]], value="5.0")

# A vector in a gauge that is neither Feynman's nor the unitary one, with a pole of its own.
Odd = Entry(
    [],
    name="Odd",
    numerator="complex(0,1) * (-1 * Metric(1, 2) + 0.3 * P(1, id) * P(2, id) / Mass(id)**2)",
    denominator="P('mu', id) * P('mu', id) - 1.1 * Mass(id)**2 + complex(0,1) * Mass(id) * Width(id)",
)

e, e_bar = particle("e-", 11, 2, antiname="e+")
f, f_bar = particle("f", 4000013, 2, mass=40.0, antiname="f~")
photon, _ = particle("a", 22, 3)
odd, _ = particle("odd", 32, 3, mass=300.0, width=20.0, propagator=Odd)
graviton, _ = particle("y", 39, 5, mass=250.0, width=15.0)
gravitino, gravitino_bar = particle("r", 4000011, 4, mass=120.0, width=3.0, antiname="r~")

for fermions in ([e_bar, e], [f_bar, f]):
    vertex([*fermions, photon], ("Gamma(3,2,1)", "0.3*complex(0,1)"))
    vertex(
        [*fermions, odd],
        ("Gamma(3,2,-1)*ProjM(-1,1)", "0.2*complex(0,1)"),
        ("Gamma(3,2,-1)*ProjP(-1,1)", "complex(0.05,0.1)"),
    )
    vertex(
        [*fermions, graviton],
        ("(P(1003,1)-P(1003,2))*Gamma(2003,2,1) + (P(2003,1)-P(2003,2))*Gamma(1003,2,1)", "complex(0,1)*kappa"),
    )
for fermion, antifermion in ((e, e_bar), (f, f_bar)):
    vertex(
        [antifermion, gravitino, photon],
        ("P(2,3)*Gamma(3,2,1) - Metric(2,3)*P(-1,3)*Gamma(-1,2,1)", "complex(0,1)*kappa"),
    )
    vertex(
        [gravitino_bar, fermion, photon],
        ("P(1,3)*Gamma(3,2,1) - Metric(1,3)*P(-1,3)*Gamma(-1,2,1)", "complex(0,1)*kappa"),
    )
vertex(
    [e_bar, e, f_bar, f],
    ("Gamma(-1,2,1)*Gamma(-1,4,3)", "complex(0,1)*wilson"),
    ("Identity(2,1)*Gamma5(4,3)", "kappa**2*G"),
)


globals().update({structure.name: structure for structure in all_lorentz})
