sandpiper_layer(service SEES base model transport policy permissions files protocol store gate agent team
                LINKS Boost::headers nlohmann_json::nlohmann_json OpenSSL::SSL)

# Beast costs as much to compile as all the rest, so its files are a batch of their own.
file(GLOB_RECURSE all_sources *.cpp)
file(GLOB web_sources web/*.cpp)
set_source_files_properties(${all_sources} PROPERTIES UNITY_GROUP rest)
set_source_files_properties(${web_sources} PROPERTIES UNITY_GROUP web)
set_target_properties(sandpiper_service PROPERTIES UNITY_BUILD_MODE GROUP)
