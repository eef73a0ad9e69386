#include "tests/bench/team_bench.h"

#include "core/base/text.h"
#include "tests/bench/journal_bench.h"
#include "tests/bench/simulated_fleet.h"
#include "tests/support/team_recorder.h"

namespace sandpiper::test {
namespace {

/// Keeps what arrives with its time, and decodes it only afterwards so as to leave the cores to the recorder.
class TimedFollower
{
public:
    explicit TimedFollower(team::Greeting greeting)
        : m_channel(std::move(greeting.channel))
        , m_thread([this](const std::stop_token &stop) {
            ignoreFailure(m_channel->send({team::encode(team::Follow()), true}, {}));
            while (std::optional<Message> message = m_channel->receive({stop}).value_or(std::nullopt))
                m_arrivals.emplace_back(microsecondsNow() / 1000, std::move(message->bytes));
        })
    {}

    void stop() { m_thread = {}; }

    /// Adds the delay of each event since then, and returns the numbers of the commands that have arrived.
    Result<std::set<int>> tally(Timestamp since, Samples &delays) const
    {
        std::set<int> numbers;
        for (const auto &[arrivedAt, bytes] : m_arrivals) {
            const team::RecorderMessage message = SP_TRY(team::decodeRecorderMessage(bytes));
            const auto *news = std::get_if<team::News>(&message);
            for (const ActivityEvent &entry : news ? news->entries : std::vector<ActivityEvent>()) {
                std::string digits = entry.summary;
                std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
                if (entry.kind == ActivityKind::Command && entry.actor == Actor::Agent)
                    numbers.insert(parseInteger<int>(digits).value_or(0));
                // An entry that is over with no duration was cut off by its container's end, which is another event.
                if (entry.at >= since && entry.actor != Actor::Internal
                    && (entry.kind != ActivityKind::Command || entry.duration || entry.phase == Phase::Running))
                    delays.push_back(arrivedAt
                                     - static_cast<double>(epochMilliseconds(entry.at + entry.duration.value_or(0ms))));
            }
        }
        return numbers;
    }

private:
    std::unique_ptr<MessageChannel> m_channel;
    std::vector<std::pair<double, std::string>> m_arrivals;
    std::jthread m_thread;
};

} // namespace

Result<void> measureFollowers(Figures &figures)
{
    constexpr int followerCount = 50;
    SimulatedFleet hosts;
    TeamRecorder recorder;
    SP_TRY(hosts.start(recorder.desk().fleet(), 4, 200, 1000));
    SP_TRY(recorder.start({"--tls"}));
    Desk own;
    std::list<TimedFollower> followers;
    for (int number = 0; number < followerCount; ++number)
        followers.emplace_back(
            SP_TRY(recorder.greet(recorder.addOperator({fmt::format("operator-{}", number)}), own.fleet().journal())));

    sleepFor(3s, {});
    const Timestamp began = now();
    SP_TRY(hosts.go());
    sleepFor(30s, {});
    const int begun = static_cast<int>(SP_TRY(hosts.commandsBegun()).at(0));
    sleepFor(1s, {});
    const double seconds = std::chrono::duration<double>(now() - began).count();
    std::ranges::for_each(followers, &TimedFollower::stop);

    Samples delays;
    std::ptrdiff_t lost = 0;
    for (const TimedFollower &follower : followers) {
        const std::set<int> numbers = SP_TRY(follower.tally(began, delays));
        lost += begun - std::distance(numbers.upper_bound(0), numbers.upper_bound(begun));
    }
    std::ranges::sort(delays);
    const double usual = delays.at(delays.size() * 99 / 100);
    figures.report(
        fmt::format("{} followers over TLS, each getting {:.0f} entries a second: {} of their {} commands lost",
                    followerCount, static_cast<double>(delays.size()) / followerCount / seconds, lost,
                    begun * followerCount),
        lost == 0);
    figures.report(
        fmt::format(
            "From the engine to a follower: median {:.0f} ms, 99% within {:.0f} ms, the worst {:.0f} ms; target 100",
            median(delays), usual, delays.back()),
        usual < 100);
    return {};
}

Result<void> measureCatchingUp(Figures &figures)
{
    TeamRecorder recorder;
    SP_TRY(fillJournal(recorder.desk().fleet().folders().data));
    SP_TRY(recorder.start({"--tls"}));
    Desk desk;
    ProbedWindow window("sandpiper", desk.variables(), Probe::Stalls);
    sleepFor(2s, {});
    SP_TRY(window.ask("page Activity"));
    sleepFor(1s, {});
    SP_TRY(window.ask("stalls"));

    const double began = microsecondsNow();
    recorder.enrol(desk, {"alice"});
    for (const Call call = Call().within(20min);
         team::linkStatus(desk.fleet()).value_or(team::LinkStatus()).state != team::LinkStatus::Live;) {
        SP_TRY(call.check());
        sleepFor(500ms, {});
    }
    const double seconds = (microsecondsNow() - began) / 1e6;
    const double worst = SP_TRY(window.ask("stalls")).at(1);
    std::optional<std::int64_t> fetched;
    SP_TRY(desk.fleet().journal().read([&fetched](Database &database) {
        return database.integer("SELECT count(*) FROM events WHERE host LIKE 'host-%'").map([&fetched](auto count) {
            fetched = count;
        });
    }));
    figures.report(
        fmt::format(
            "Catching up on {} entries with Activity open: {:.0f} s, {:.0f} MiB, the worst stall {:.1f} ms; target 50",
            fetched.value_or(0), seconds, window.facts().peakMebibytes, worst),
        fetched == journalEvents && worst < 50);
    return {};
}

} // namespace sandpiper::test
