# A Mac with Apple silicon. There, run:  sh images/macos/install.sh
name: macos
distro: macos
