"""The texts of the three files. They keep to C++98, for the EvtGen inside older frameworks."""

from string import Template

HEADER = Template("""\
// $about
#ifndef ${name}_HH
#define ${name}_HH

#include <complex>

namespace ${name}Model {
// p holds (E, px, py, pz) in GeV for each daughter, in the order above. The charge is 1 for that
// decay, and -1 for its conjugate.
std::complex<double> amplitude(const double p[$count][4], int charge);

// A bound on the squared amplitude, which cuts off a negligible share of the rate.
double maximum(int charge);

// The largest relative difference from the amplitudes that charmtag computed at some events.
double selfTest();
}

#ifndef AMPLITUDE_ONLY
#include <string>

#include "EvtGenBase/EvtDecayIncoherent.hh"

class $name : public EvtDecayIncoherent {
public:
    // EvtGen's versions declare these in different ways.
    std::string getName() { return "$model"; }
    std::string getName() const { return "$model"; }
    void getName(std::string& name) { name = "$model"; }
    EvtDecayBase* clone() { return new $name; }
    EvtDecayBase* clone() const { return new $name; }

    void init();
    void initProbMax() { noProbMax(); }
    void decay(EvtParticle* parent);

private:
    int m_charge;
    double m_maximum;
};
#endif

#endif
""")

SOURCE = Template("""\
// $about
// To test it without EvtGen: g++ -DAMPLITUDE_ONLY -DSELF_TEST $stem.cpp && ./a.out
#include "$stem.hh"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace {

// The model file's formulas, with its fitted values.
$function
// Events of the decay as written, and then the real and imaginary parts for both charges.
const double checkEvents[$checks][$count][4] = {
$events};
const double checkValues[$checks][4] = {
$values};

}

std::complex<double> ${name}Model::amplitude(const double p[$count][4], int charge) {
    double in[4 * $count], out[4];
    for (int n = 0; n < $count; ++n)
        for (int k = 0; k < 4; ++k) in[4 * n + k] = k > 0 && charge < 0 ? -p[n][k] : p[n][k];
    evaluate(in, out);
    return charge < 0 ? std::complex<double>(out[2], out[3]) : std::complex<double>(out[0], out[1]);
}

double ${name}Model::maximum(int charge) { return charge < 0 ? $maximum_of_conjugate : $maximum; }

double ${name}Model::selfTest() {
    double worst = 0;
    for (int event = 0; event < $checks; ++event) {
        for (int charge = 1; charge >= -1; charge -= 2) {
            double p[$count][4];
            for (int n = 0; n < $count; ++n)
                for (int k = 0; k < 4; ++k) p[n][k] = checkEvents[event][n][k] * (k ? charge : 1);
            const double* parts = checkValues[event] + (1 - charge);
            const std::complex<double> expected(parts[0], parts[1]);
            const double difference = std::abs(amplitude(p, charge) / expected - 1.0);
            if (difference != difference) return 1;
            worst = std::max(worst, difference);
        }
    }
    return worst;
}

#ifdef SELF_TEST
int main() {
    const double worst = ${name}Model::selfTest();
    std::printf("largest relative difference: %g\\n", worst);
    return worst < $tolerance ? 0 : 1;
}
#endif

#ifndef AMPLITUDE_ONLY
#include <cstdlib>

#include "EvtGenBase/EvtPDL.hh"
#include "EvtGenBase/EvtParticle.hh"
#include "EvtGenBase/EvtRandom.hh"
#include "EvtGenBase/EvtVector4R.hh"

void $name::init() {
    checkNArg(0);
    checkNDaug($count);
    // The PDG's numbers of the parent and the daughters, as written and conjugated.
    const int numbers[2][$count + 1] = {{$numbers}, {$conjugates}};
    m_charge = 0;
    for (int row = 1; row >= 0; --row) {
        bool matches = EvtPDL::getStdHep(getParentId()) == numbers[row][0];
        for (int n = 0; n < $count; ++n)
            matches = matches && EvtPDL::getStdHep(getDaug(n)) == numbers[row][n + 1];
        if (matches) m_charge = 1 - 2 * row;
    }
    if (m_charge == 0) {
        std::fprintf(stderr, "$model: use it for $decay or its conjugate, in that order\\n");
        std::abort();
    }
    if (!(${name}Model::selfTest() < $tolerance)) {
        std::fprintf(stderr, "$model: its self-test fails; compile it without -ffast-math\\n");
        std::abort();
    }
    m_maximum = ${name}Model::maximum(m_charge);
}

// EvtGen's own loop gives up after 10000 tries, which a narrow resonance can need.
void $name::decay(EvtParticle* parent) {
    for (;;) {
        parent->initializePhaseSpace(getNDaug(), getDaugs());
        double p[$count][4];
        for (int n = 0; n < $count; ++n)
            for (int k = 0; k < 4; ++k) p[n][k] = parent->getDaug(n)->getP4().get(k);
        const double intensity = std::norm(${name}Model::amplitude(p, m_charge));
        if (intensity > m_maximum)
            std::fprintf(stderr, "$model: %g exceeds the maximum %g\\n", intensity, m_maximum);
        if (intensity > m_maximum * EvtRandom::Flat()) return;
    }
}
#endif
""")

CARD = Template("""\
# $about
# Register the model first, as one of EvtGen's extra models or by EvtModel::registerModel.
Decay $parent
1.0 $daughters $model;
Enddecay
${conjugate}End
""")
