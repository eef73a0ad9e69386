// What OpenSSH's programs run in place of asking on a terminal. It passes their question to the Sandpiper that started
// them, and prints the answer. See ../askpass.h.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    const auto variable = [](const char *name) {
        const char *value = std::getenv(name);
        return std::string(value ? value : "");
    };
    sockaddr_un address{.sun_family = AF_UNIX};
    variable("SANDPIPER_ASKPASS_SOCKET").copy(address.sun_path, sizeof(address.sun_path) - 1);
    const int link = socket(AF_UNIX, SOCK_STREAM, 0);
    if (count < 2 || connect(link, reinterpret_cast<const sockaddr *>(&address), sizeof(address)) != 0)
        return EXIT_FAILURE;

    const std::string question = variable("SSH_ASKPASS_PROMPT") + '\n' + arguments[1] + '\0';
    if (write(link, question.data(), question.size()) != static_cast<ssize_t>(question.size()))
        return EXIT_FAILURE;

    // An answer, even an empty one, ends with a line end. A refusal is no bytes at all.
    bool answered = false;
    std::array<char, 1024> buffer;
    for (ssize_t length = 0; (length = read(link, buffer.data(), buffer.size())) > 0;)
        answered = std::fwrite(buffer.data(), 1, length, stdout) > 0;
    return answered ? EXIT_SUCCESS : EXIT_FAILURE;
}
