// Uses all of the installed header, as version 0.1 has it. Later versions must build and pass it unchanged.

#include <sandpiper/sandpiper.h>

#include <iostream>

int main()
{
    const sandpiper::api::Console console;
    const std::string host = console.hosts().at(0);
    const sandpiper::api::Session made = console.create(host, "outside");
    const sandpiper::api::Outcome outcome = console.run(
        made.address, {"sh", "-c", "printf kept >note; printf out; printf err >&2; exit 3"}, std::chrono::seconds(30));
    std::cout << host << ' ' << made.name << ' ' << console.sessions(host).at(0).state << ' '
              << outcome.exitCode.value_or(-1) << ' ' << outcome.output << ' ' << outcome.errorOutput << ' '
              << console.readFile(made.address, "note") << ' ';
    console.remove(made.address);
    try {
        console.remove(made.address);
    } catch (const sandpiper::api::Failure &) {
        std::cout << "gone\n";
    }
}
