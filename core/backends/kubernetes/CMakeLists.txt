sandpiper_layer(backend_kubernetes SEES base model policy transport backend_common backend_shell
                LINKS nlohmann_json::nlohmann_json PkgConfig::re2 PkgConfig::yaml-cpp)
