sandpiper_layer(backend_folder SEES base model files transport backend_common LINKS nlohmann_json::nlohmann_json)
