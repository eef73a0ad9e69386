#include "core/backends/local/bubblewrap_options.h"

#include "core/backends/local/protocol.h"

namespace sandpiper::local {

void BubblewrapOptions::add(std::initializer_list<std::string> words)
{
    for (const std::string &word : words)
        m_bytes.append(word).push_back('\0');
}

void BubblewrapOptions::addCopy(Descriptor file, const std::string &target)
{
    add({"--perms", "0644", "--file", keep(std::move(file)), target});
}

Result<void> BubblewrapOptions::addFile(std::string_view contents, const std::string &target)
{
    addCopy(SP_TRY(makeFileInMemory(contents)), target);
    return {};
}

Result<std::string> BubblewrapOptions::finish()
{
    return keep(SP_TRY(makeFileInMemory(m_bytes)));
}

std::string BubblewrapOptions::keep(Descriptor file)
{
    m_files.push_back(std::move(file));
    return std::to_string(init_protocol::socketDescriptor + m_files.size());
}

} // namespace sandpiper::local
