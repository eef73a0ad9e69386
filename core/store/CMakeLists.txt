sandpiper_layer(store SEES base model LINKS nlohmann_json::nlohmann_json SQLite::SQLite3)
