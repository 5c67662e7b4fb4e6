"""Recording a trace on an Android device, with the user's own adb."""
