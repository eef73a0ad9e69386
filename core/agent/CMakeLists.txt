sandpiper_layer(agent SEES base model permissions workspace gate LINKS nlohmann_json::nlohmann_json OpenSSL::Crypto)
sandpiper_embed(agent agent_tools)
target_compile_definitions(sandpiper_agent PRIVATE SANDPIPER_VERSION="${PROJECT_VERSION}")
