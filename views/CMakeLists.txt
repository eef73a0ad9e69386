set(CMAKE_AUTOMOC ON)
sandpiper_layer(views SEES terminal)
target_link_libraries(sandpiper_views PUBLIC Qt6::Widgets)
