sandpiper_layer(base LINKS Iconv::Iconv nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::re2 PkgConfig::utf8proc
                spdlog::spdlog)
target_link_libraries(sandpiper_base PUBLIC fmt::fmt Threads::Threads tl::expected)
