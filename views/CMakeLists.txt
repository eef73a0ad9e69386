set(CMAKE_AUTOMOC ON)
sandpiper_layer(views SEES assurance base delivery model git permissions policy catalog store keeper gate monitor recorder review
                run team terminal workspace
                LINKS Qt6::DBus Qt6::Svg)
target_link_libraries(sandpiper_views PUBLIC Qt6::Widgets)

file(GLOB assets CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/resources/icons/*.svg" "${PROJECT_SOURCE_DIR}/resources/*.qss")
qt_add_resources(sandpiper_views assets PREFIX / BASE "${PROJECT_SOURCE_DIR}/resources" FILES ${assets})
