// Passes 16-bit samples at 16 kHz from standard input to standard output through WebRTC's audio processing,
// which is the library behind PulseAudio's module-echo-cancel. Arguments: suppression (0 or 1), gain (0 or 1).
#include <webrtc/modules/audio_processing/include/audio_processing.h>
#include <webrtc/modules/interface/module_common_types.h>

#include <cstdio>

int main(int, char** arguments) {
    webrtc::AudioProcessing* processing = webrtc::AudioProcessing::Create();
    processing->noise_suppression()->set_level(webrtc::NoiseSuppression::kHigh);
    processing->noise_suppression()->Enable(arguments[1][0] == '1');
    processing->gain_control()->set_mode(webrtc::GainControl::kAdaptiveDigital);
    processing->gain_control()->Enable(arguments[2][0] == '1');
    webrtc::AudioFrame frame;
    frame.sample_rate_hz_ = 16000;
    frame.num_channels_ = 1;
    frame.samples_per_channel_ = 160;
    while (std::fread(frame.data_, 2, 160, stdin) == 160) {
        if (processing->ProcessStream(&frame) != 0) return 1;
        std::fwrite(frame.data_, 2, 160, stdout);
    }
}
