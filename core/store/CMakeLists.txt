sandpiper_layer(store SEES base model transport LINKS nlohmann_json::nlohmann_json SQLite::SQLite3)
