sandpiper_layer(backend_sandboxd SEES base model files permissions policy protocol transport backend_common backend_shell
                LINKS nlohmann_json::nlohmann_json)
