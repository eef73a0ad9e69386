#pragma once

#include <QIcon>
#include <QWidget>

/// Draws the colour that marks a host. Each function takes one of hostColours, and shows nothing for an empty string.
namespace sandpiper {

[[nodiscard]] QString titleOfColour(const std::string &colour);
[[nodiscard]] QIcon hostSwatch(const std::string &colour);

/// Paints a stripe at the left of `area`.
void paintHostMark(QPainter &painter, const QRect &area, const std::string &colour);

/// A strip above every page of a marked host, with its name.
class HostBand : public QWidget
{
    Q_OBJECT

public:
    HostBand();

    void showHost(const QString &title, const std::string &colour);

protected:
    void paintEvent(QPaintEvent *event) override;

private:
    QColor m_colour;
};

} // namespace sandpiper
