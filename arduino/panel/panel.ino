// A voxkiosk panel for an Arduino Uno or Nano. docs/reference/serial.md gives the protocol.
//
// Pins 2 to 6: the start, repeat, skip, cancel and consent buttons, each to ground.
// Pins 9, 10 and 11: the level, listening and fault lamps, each through a resistor.
//   The listening lamp blinks while the kiosk waits for the start button.
// Pin 12: the alert lamp, lit for a minute after an answer that needs the staff.
// Pin 8: a barcode scanner's serial output, at 9600 baud, ending each id with a line break.

#include <Arduino.h>
#include <SoftwareSerial.h>

const char *const BUTTONS[] = {"START", "REPEAT", "SKIP", "CANCEL", "CONSENT"};
const uint8_t BUTTON_COUNT = 5, FIRST_BUTTON = 2;
const uint8_t LEVEL_LAMP = 9, LISTENING_LAMP = 10, FAULT_LAMP = 11, ALERT_LAMP = 12;
const unsigned long BOUNCE_MS = 40, SILENT_MS = 7000, BLINK_MS = 400, ALERT_MS = 60000;

// Collects one line, and drops a line that does not fit.
template <size_t SIZE> struct Line {
  char text[SIZE + 1];
  size_t length = 0;

  bool readFrom(Stream &port) {
    while (port.available()) {
      const char letter = port.read();
      if (letter != '\n' && letter != '\r') {
        if (length <= SIZE) text[length++] = letter;
        continue;
      }
      const size_t size = length;
      length = 0;
      if (size > 0 && size <= SIZE) {
        text[size] = '\0';
        return true;
      }
    }
    return false;
  }
};

SoftwareSerial scanner(8, 7);
Line<240> fromKiosk;
Line<128> fromScanner;
bool waiting;
bool pressed[BUTTON_COUNT];
unsigned long changedAt[BUTTON_COUNT], heardAt, alertAt;

// The leading line break ends whatever half line came before.
void say(const char *word, const char *rest = "") {
  Serial.print('\n');
  Serial.print(word);
  Serial.print(rest);
  Serial.print('\n');
}

void showState(const char *state) {
  waiting = strcmp(state, "ready") == 0;
  digitalWrite(LISTENING_LAMP, strcmp(state, "listening") == 0);
  digitalWrite(FAULT_LAMP, strcmp(state, "fault") == 0);
  analogWrite(LEVEL_LAMP, 0);
}

// With a display, show the PROMPT, NOTICE and RESULT lines here too.
void obey(const char *line) {
  heardAt = millis();
  if (strncmp(line, "HELLO ", 6) == 0) say("HELLO 1");
  else if (strcmp(line, "PING") == 0) say("PONG");
  else if (strncmp(line, "STATE ", 6) == 0) showState(line + 6);
  else if (strncmp(line, "LEVEL ", 6) == 0) analogWrite(LEVEL_LAMP, atoi(line + 6) * 255 / 100);
  else if (strncmp(line, "ALERT ", 6) == 0) {
    alertAt = millis();
    digitalWrite(ALERT_LAMP, HIGH);
  }
}

void setup() {
  Serial.begin(115200);
  scanner.begin(9600);
  for (uint8_t i = 0; i < BUTTON_COUNT; i++) pinMode(FIRST_BUTTON + i, INPUT_PULLUP);
  for (uint8_t lamp = LEVEL_LAMP; lamp <= ALERT_LAMP; lamp++) pinMode(lamp, OUTPUT);
  showState("fault");
  say("HELLO 1");
}

void loop() {
  if (fromKiosk.readFrom(Serial)) obey(fromKiosk.text);
  if (fromScanner.readFrom(scanner)) say("ID ", fromScanner.text);
  if (millis() - heardAt > SILENT_MS) showState("fault");
  if (waiting) digitalWrite(LISTENING_LAMP, millis() / BLINK_MS % 2);
  if (millis() - alertAt > ALERT_MS) digitalWrite(ALERT_LAMP, LOW);

  for (uint8_t i = 0; i < BUTTON_COUNT; i++) {
    const bool down = digitalRead(FIRST_BUTTON + i) == LOW;
    if (down != pressed[i] && millis() - changedAt[i] > BOUNCE_MS) {
      pressed[i] = down;
      changedAt[i] = millis();
      if (down) say(BUTTONS[i]);
    }
  }
}
