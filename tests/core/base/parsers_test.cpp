#include "tests/fuzz/targets.h"
#include "tests/support/checks.h"

#include <random>

namespace sandpiper::test {

/// Each fuzz target on its seeds, and on a few seeded mutations of them.
class ParsersTest : public QObject
{
    Q_OBJECT

    static void mutate(std::string &input, std::mt19937 &random)
    {
        constexpr std::array awkward = {"9223372036854775807", "-1", "e308", "null", "[]", "../", "\xff", "\n", "\\"};
        const size_t place = random() % (input.size() + 1);
        const size_t length = random() % 4;
        switch (random() % 4) {
        case 0:
            input.replace(place, 1, 1, static_cast<char>(random()));
            break;
        case 1:
            input.erase(place, length);
            break;
        case 2:
            input.insert(place, input.substr(place, length * length));
            break;
        default:
            input.replace(place, length, awkward.at(random() % awkward.size()));
        }
    }

private Q_SLOTS:
    void survivesMutations_data()
    {
        QTest::addColumn<QString>("name");
        for (const auto &[name, target] : fuzz::allTargets())
            QTest::newRow(name.c_str()) << name.c_str();
    }

    void survivesMutations()
    {
        QFETCH(QString, name);
        const fuzz::Target target = fuzz::allTargets().at(name.toStdString());
        std::mt19937 random(11);
        for (const std::string &seed : target.seeds) {
            QVERIFY2(target.read(seed), printable(seed).c_str());
            for (int round = 0; round < 500; ++round) {
                std::string input = seed;
                for (int changes = 1 + round % 3; changes > 0; --changes)
                    mutate(input, random);
                target.read(input);
            }
        }
    }
};

SP_REGISTER_TEST(ParsersTest)

} // namespace sandpiper::test

#include "parsers_test.moc"
